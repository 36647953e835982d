#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "format/format.h"
#include "format/layout.h"
#include "format/table_hints.h"

namespace tailrace {

// How to read a feed.
struct Feed {
  static constexpr std::string_view kPlainRowsTable = "events";

  const Format* format = &kDebeziumFormat;
  Framing framing = Framing::kValue;
  std::string table;  // For messages that do not name theirs.
  TableCatalog tables;
  const FactBook* facts = nullptr;  // Set if the source frames its messages.
};

// The general path: parses one line, and works out its layout and schema. Throws if it is invalid.
// With `loose`, the value is a plain row that stands for any with a selection of its columns.
[[nodiscard]] std::unique_ptr<Layout> Describe(std::string_view line, const Feed& feed,
                                               bool loose = false);

// The schema that `source.tables` alone gives a table.
[[nodiscard]] Schema DeclaredSchema(const TableName& table, const Feed& feed);

}  // namespace tailrace
