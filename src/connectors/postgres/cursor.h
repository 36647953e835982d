#pragma once

#include <fmt/compile.h>

#include <algorithm>
#include <compare>
#include <cstdint>

#include "connectors/postgres/lsn.h"

namespace tailrace::postgres {

// Names one line of the stream. A change's own LSN cannot: those neither rise nor differ. Changes
// are counted as the server sends them, so that what is skipped does not shift the rest.
struct LineId {
  Lsn commit = 0;
  uint64_t change = 0;
  uint32_t part = 0;  // A change can take several lines.

  auto operator<=>(const LineId&) const = default;

  // `0/16B3748:17`, and `0/16B3748:17.1` for the change's next line.
  template <typename Out>
  Out Write(Out out) const {
    out = fmt::format_to(out, FMT_COMPILE("{:X}/{:X}:{}"), commit >> 32,
                         static_cast<uint32_t>(commit), change);
    return part == 0 ? out : fmt::format_to(out, FMT_COMPILE(".{}"), part);
  }
};

// How far the stream has come.
struct Cursor {
  Lsn lsn = 0;  // Every transaction that ends here or earlier is whole.
  LineId next;  // And so is every line before this one.

  [[nodiscard]] bool in_transaction() const { return next.commit >= lsn && next.commit != 0; }
  // Whether every transaction that commits before the point is whole.
  [[nodiscard]] bool Reaches(Lsn point) const { return std::max(lsn, next.commit) >= point; }

  void Advance(const Cursor& other) {
    lsn = std::max(lsn, other.lsn);
    next = std::max(next, other.next);
  }
};

}  // namespace tailrace::postgres
