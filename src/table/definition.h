#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "model/schema.h"
#include "table/value.h"

namespace tailrace::table {

// When a row last changed.
inline constexpr std::string_view kStampColumn = "_timestamp";

struct Column {
  std::string name;
  ValueType type = ValueType::kNull;
  bool nullable = true;
  bool has_default = false;  // Or the database computes it.
  std::string declared;      // Its type in the database's words. Empty for the usual one.
};

// A table as its database has it.
struct Definition {
  TableName name;
  std::vector<Column> columns;
  std::vector<std::string> key;

  [[nodiscard]] const Column* Find(std::string_view column) const {
    const auto found = std::ranges::find(columns, column, &Column::name);
    return found == columns.end() ? nullptr : &*found;
  }
};

}  // namespace tailrace::table
