#pragma once

#include <string>
#include <string_view>

#include "model/schema.h"

namespace tailrace::table {

[[nodiscard]] inline std::string Enclose(std::string_view text, char quote) {
  std::string enclosed(1, quote);
  for (const char c : text) enclosed.append(c == quote ? 2 : 1, c);
  return enclosed + quote;
}

[[nodiscard]] inline std::string SqlName(std::string_view name) { return Enclose(name, '"'); }
[[nodiscard]] inline std::string SqlName(const TableName& table) {
  return table.space.empty() ? SqlName(table.name)
                             : SqlName(table.space) + '.' + SqlName(table.name);
}

}  // namespace tailrace::table
