#pragma once

#include <fmt/core.h>

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/fail.h"

namespace tailrace::postgres {

// A place in the write-ahead log.
using Lsn = uint64_t;

[[nodiscard]] inline std::string LsnText(Lsn lsn) {
  return fmt::format("{:X}/{:X}", lsn >> 32, static_cast<uint32_t>(lsn));
}

[[nodiscard]] inline Lsn ParseLsn(std::string_view text) {
  uint32_t high = 0;
  uint32_t low = 0;
  const char* slash = std::from_chars(text.begin(), text.end(), high, 16).ptr;
  if (slash == text.end() || *slash != '/' ||
      std::from_chars(slash + 1, text.end(), low, 16).ec != std::errc()) {
    Fail("a WAL position is malformed");
  }
  return Lsn{high} << 32 | low;
}

// The number at the front of the text, or 0.
template <typename T>
[[nodiscard]] T LeadingNumber(std::string_view text) {
  T number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace tailrace::postgres
