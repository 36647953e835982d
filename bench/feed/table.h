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

// The values that formats spell in different ways.
enum class Kind : uint8_t { kPlain, kLong, kDate, kTimestamp };

struct Type {
  std::string_view connect;  // The members of a Kafka Connect schema that give the type.
  std::string_view postgres;
  std::string_view mysql;
  int jdbc = 0;
  std::string_view data_transfer;
  Kind kind = Kind::kPlain;
};

struct Column {
  std::string_view name;
  Type type;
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

struct Cell {
  const Column* column;
  std::string json;

  bool operator==(const Cell&) const = default;
};
using Cells = std::vector<Cell>;

// Turns Debezium's JSON for a value into another producer's.
using Spelling = std::string (*)(Kind kind, const std::string& json);

// Equal rows give equal cells.
[[nodiscard]] Cells MakeCells(const Table& table, const Row& row, Spelling spell = nullptr);

}  // namespace tailrace::bench
