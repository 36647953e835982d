#pragma once

#include <fmt/compile.h>
#include <postgres_ext.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "connectors/postgres/cursor.h"
#include "connectors/postgres/event_writer.h"

namespace tailrace::postgres {

// Names a snapshot's row by its `ctid`, which holds nothing of its values.
struct RowId {
  Oid table = 0;
  uint32_t block = 0;
  uint32_t item = 0;

  template <typename Out>
  Out Write(Out out) const {
    return fmt::format_to(out, FMT_COMPILE("snapshot:{}:{}.{}"), table, block, item);
  }
};

// What a piece means for the position. It holds changes or a snapshot's rows, never both.
struct Receipt {
  std::vector<Cursor> changes;  // The cursor just before each line.
  std::vector<RowId> rows;
  Cursor end;
  std::shared_ptr<const std::string> tables;  // The roster, as JSON.
  bool within_copy = false;
  uint64_t number = 0;
};

// A piece while it is filled.
class Piece {
 public:
  Piece(Buffer& buffer, size_t limit) : buffer_(buffer), limit_(limit) {}

  void Add(const EventWriter& writer, const Event& event, const Stamp& stamp,
           const Cursor& cursor) {
    Write(writer, event, stamp, cursor.next);
    receipt.changes.push_back(cursor);
  }

  void Add(const EventWriter& writer, const Event& event, const Stamp& stamp, const RowId& row) {
    Write(writer, event, stamp, row);
    receipt.rows.push_back(row);
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool full() const { return size_ >= limit_; }
  // Leaves out a line that an error cut short.
  [[nodiscard]] std::string_view text() const { return buffer_.view().substr(0, size_); }

  Receipt receipt;

 private:
  void Write(const EventWriter& writer, const Event& event, Stamp stamp, const auto& id) {
    if (empty()) {
      buffer_.Reserve(limit_);
      read_ms_ = NowMillis();
    }
    std::array<char, 64> position;
    stamp.position = {position.data(), id.Write(position.data())};
    stamp.read_ms = read_ms_;
    writer.Write(event, stamp, buffer_);
    size_ = buffer_.size();
  }

  Buffer& buffer_;
  size_t limit_;
  size_t size_ = 0;
  int64_t read_ms_ = 0;
};

}  // namespace tailrace::postgres
