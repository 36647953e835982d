#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "table/database.h"
#include "table/mapping.h"

// The SQL that both databases take. Names in it are quoted, and it holds no value.

namespace tailrace::table {

struct Statement {
  std::string sql;
  Database::Texts parameters;
};

[[nodiscard]] std::string CreateSql(const Database& database, const Definition& table);
[[nodiscard]] std::string AddColumnSql(const Database& database, const TableName& table,
                                       const Column& column);
[[nodiscard]] std::string SelectSql(const Database& database, const TableName& table,
                                    std::span<const Column> columns);
// Adds a WHERE for the rows that would be deleted, unless that is all of them. Throws if the table
// lacks a column, or a value does not fit one.
void AddConditions(const Database& database, const Definition& table, const Deletion& deletion,
                   Statement& statement);

// These are for Database::Run. The rows' first `key_size` columns are the table's key.

[[nodiscard]] std::string InsertSql(const Database& database, const TableName& table,
                                    const Rows& rows);
// A row that would stay as it is keeps its `_timestamp`, if `stamp` is that column.
[[nodiscard]] std::string UpsertSql(const Database& database, const TableName& table,
                                    const Rows& rows, size_t key_size, const Column* stamp);
// These two together do the same, where rows lack a column that an insert would need. The first is
// empty if there is nothing to set.
[[nodiscard]] std::string UpdateSql(const Database& database, const TableName& table,
                                    const Rows& rows, size_t key_size, const Column* stamp);
[[nodiscard]] std::string InsertMissingSql(const Database& database, const TableName& table,
                                           const Rows& rows, size_t key_size);
[[nodiscard]] std::string DeleteSql(const Database& database, const TableName& table,
                                    const Rows& keys);

// Pieces, as lists with commas.
[[nodiscard]] std::string NamesSql(std::span<const Column> columns, std::string_view prefix = {});
// Each input has its column's name.
[[nodiscard]] std::string InputsSql(const Database& database, const Rows& rows);

// A `_timestamp`. All have the same length, so that texts are in the order of their times.
[[nodiscard]] std::string StampText(int64_t micros);

}  // namespace tailrace::table
