#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bench/feed/history.h"
#include "bench/feed/random.h"
#include "bench/feed/values.h"

namespace tailrace::bench {

struct Column {
  std::string_view name;
  std::string_view type;  // The members of its Kafka Connect schema that give the type.
  ValueWriter write;
  uint64_t null_percent = 0;
};

struct Table {
  std::string name;
  std::vector<Column> columns;
};

// The reference job's `orders`, with 16 columns.
[[nodiscard]] Table MakeOrdersTable();

// `orders_<number>`: the columns that the pipeline names, some of the others and at least one
// nested column, in an order of its own.
[[nodiscard]] Table MakeVariedTable(size_t number, Random& random);

// Appends the row as a JSON object. Equal rows give equal text.
void WriteRow(const Table& table, const Row& row, std::string& out);

}  // namespace tailrace::bench
