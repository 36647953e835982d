#pragma once

#include <cstdint>
#include <string>

#include "bench/feed/history.h"
#include "bench/feed/table.h"

namespace tailrace::bench {

struct LogPosition {
  uint64_t time_us;
  uint64_t transaction;
  uint64_t last_commit_lsn;
  uint64_t lsn;
};

// Writes one table's changes as Debezium's PostgreSQL connector does under REPLICA IDENTITY FULL.
class DebeziumWriter {
 public:
  DebeziumWriter(Table table, bool with_schema);

  // Appends one line.
  void Write(const Change& change, const LogPosition& position, std::string& out) const;

 private:
  Table table_;
  std::string opening_;
  std::string closing_;
};

}  // namespace tailrace::bench
