#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <vector>

#include "model/route.h"
#include "model/row.h"

namespace tailrace::lake {

inline constexpr uint32_t kNoColumn = std::numeric_limits<uint32_t>::max();

// Which of a table's columns the values of a form go to. Threads that write files read it, so an
// entry is set at most once, and before any row needs it.
struct Binding {
  // The columns that the lake adds.
  struct Log {
    uint32_t operation = kNoColumn;
    uint32_t sequence = kNoColumn;
    uint32_t position = kNoColumn;
    uint32_t commit_time = kNoColumn;
    uint32_t unsent = kNoColumn;
    uint32_t shard = kNoColumn;

    bool operator==(const Log&) const = default;
  };

  std::string_view operation;
  Log log;
  std::vector<uint32_t> columns;

  bool operator==(const Binding&) const = default;
};

// A row that waits for its file: a Head, the row's bytes, and a JSON array of its unsent columns.
class KeptRow {
 public:
  struct Head {
    const Binding* binding;
    int64_t sequence;
    uint32_t shard;
    uint32_t row_size;
    uint64_t unsent_size;

    [[nodiscard]] std::string_view bytes() const {
      return {reinterpret_cast<const char*>(this), sizeof(Head)};
    }
  };

  explicit KeptRow(const char* bytes) : row_(bytes + sizeof(Head)) {
    std::memcpy(&head_, bytes, sizeof(Head));
  }

  [[nodiscard]] const char* end() const { return row_ + head_.row_size + head_.unsent_size; }

  // Calls `put` with the column and either a RowValue that was sent or a count of the lake's own.
  template <typename Put>
  void ForEachValue(const Put& put) const {
    using enum RowValue::Kind;
    const Row row({row_, head_.row_size});
    const Binding::Log& log = head_.binding->log;
    if (log.operation != kNoColumn) {
      put(log.operation, RowValue{kText, false, head_.binding->operation});
      put(log.sequence, head_.sequence);
      if (!row.position().empty()) put(log.position, RowValue{kText, false, row.position()});
      if (const auto micros = row.commit_micros()) put(log.commit_time, *micros);
      const std::string_view unsent(row_ + head_.row_size, head_.unsent_size);
      if (!unsent.empty()) put(log.unsent, RowValue{kJson, false, unsent});
    }
    if (head_.shard < kEveryShard) put(log.shard, int64_t{head_.shard});
    const uint32_t* const columns = head_.binding->columns.data();
    for (uint32_t i = 0; i < row.size(); ++i) {
      if (const RowValue value = row[i]; value.kind >= kNull) put(columns[i], value);
    }
  }

 private:
  Head head_;
  const char* row_;
};

}  // namespace tailrace::lake
