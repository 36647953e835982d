#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "bench/feed/debezium.h"
#include "bench/feed/history.h"
#include "bench/feed/table.h"

namespace tailrace::bench {

struct Event {
  Change change;
  LogPosition position;
};

// Changes to one table, which is keyed by its first column.
struct Transaction {
  const Table* table;
  const DebeziumWriter* debezium;
  uint64_t number = 1;
  std::vector<Event> events;
};

// Appends a transaction's lines, as the format's producer writes them when it has full old rows.
using TransactionWriter = void (*)(const Transaction& transaction, std::string& out);

[[nodiscard]] const std::map<std::string, TransactionWriter>& Formats();

}  // namespace tailrace::bench
