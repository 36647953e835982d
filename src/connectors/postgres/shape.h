#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/postgres/catalog.h"
#include "format/table_facts.h"

namespace tailrace::postgres {

// All that decides how a table's rows are written.
struct Shape {
  struct Column {
    std::string name;
    Oid type_oid = 0;
    ColumnType type;
    bool in_old_row = false;
    bool required = false;
    int number = 0;  // In the catalog, or 0 if it is gone from there.
  };

  Oid oid = 0;
  TableName name;
  std::vector<TableName> ancestors;
  std::vector<Column> columns;
  std::vector<size_t> key;
  bool full_old_rows = false;
  bool insert_only = false;
  bool starts_copy = false;  // It is for the truncate before a snapshot.

  [[nodiscard]] std::vector<std::string> KeyNames() const;
  [[nodiscard]] TableFacts Facts() const;
};

// The relation is the truth, and `now` adds what it does not say. For a table that has been
// dropped since, `last_key` does.
[[nodiscard]] Shape ShapeOf(const Relation& relation, const std::optional<CatalogTable>& now,
                            const std::vector<std::string>& last_key, Catalog& catalog);

}  // namespace tailrace::postgres
