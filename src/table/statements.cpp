#include "table/statements.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "model/instant.h"
#include "table/sql_name.h"
#include "table/stored_name.h"

namespace tailrace::table {
namespace {

using Texts = Database::Texts;

std::string ColumnSql(const Database& database, const Column& column) {
  return fmt::format("{} {}", SqlName(column.name),
                     column.declared.empty() ? database.TypeSql(column.type) : column.declared);
}

std::string KeyIn(std::string_view table, const Rows& rows, size_t key_size) {
  return NamesSql(std::span(rows.columns).first(key_size), table);
}

// `SET … WHERE …` from the row `input`, or nothing if there is only the key.
std::string SetSql(const Database& database, const Rows& rows, size_t key_size, const Column* stamp,
                   std::string_view input) {
  Texts assignments;
  Texts stored;
  Texts given;
  for (const Column& column : std::span(rows.columns).subspan(key_size)) {
    const std::string name = SqlName(column.name);
    assignments.push_back(fmt::format("{0} = {1}.{0}", name, input));
    if (&column == stamp) continue;
    stored.push_back("stored." + name);
    given.push_back(fmt::format("{}.{}", input, name));
  }
  if (assignments.empty()) return {};
  Texts reasons;
  if (!stored.empty()) reasons.push_back(database.DifferSql(stored, given));
  if (stamp != nullptr) reasons.push_back(fmt::format("stored.{} IS NULL", SqlName(stamp->name)));
  return fmt::format("SET {}{} WHERE ({})", fmt::join(assignments, ", "),
                     input == "excluded"
                         ? ""
                         : fmt::format(" FROM (SELECT {}) AS {}", InputsSql(database, rows), input),
                     fmt::join(reasons, " OR "));
}

const Column& Named(const Database& database, const Definition& table, std::string_view name) {
  const Column* column = table.Find(FittingName(name, database.traits()));
  std::vector<std::string_view> names;
  for (const Column& other : table.columns) {
    if (column == nullptr && EqualIgnoringCase(other.name, name)) column = &other;
    names.push_back(other.name);
  }
  if (column == nullptr) {
    Fail("table {} has no column {}{}", Quoted(table.name.Qualified()), Quoted(name),
         DidYouMean(name, names));
  }
  return *column;
}

std::string FilterSql(const Database& database, const Column& column, const Filter& filter,
                      Texts& parameters) {
  Arena arena;
  std::vector<Value> values;
  for (const std::string& text : filter.values) {
    const std::optional<Value> value = Conform(text, column.type, arena);
    const bool is_fraction = value && value->has_text() && !IsInteger(value->type);
    if (!value || (IsInteger(column.type) && is_fraction) || !IsPlainText(text)) {
      Fail("a value that column {} is compared with is not a valid {}", Quoted(column.name),
           NameOf(column.type));
    }
    if (value->has_text()) values.push_back(*value);
  }
  std::string among = database.AmongSql(column, values, parameters);
  if (std::ranges::any_of(filter.values, &std::string::empty)) {
    among += fmt::format(" OR {} IS NULL", SqlName(column.name));
  }
  return fmt::format("({}){}", among, filter.negated ? " IS NOT TRUE" : "");
}

}  // namespace

std::string NamesSql(std::span<const Column> columns, std::string_view prefix) {
  Texts names;
  for (const Column& column : columns) names.push_back(std::string(prefix) + SqlName(column.name));
  return fmt::to_string(fmt::join(names, ", "));
}

std::string InputsSql(const Database& database, const Rows& rows) {
  Texts inputs;
  for (const Column& column : rows.columns) {
    inputs.push_back(database.InputSql(column, inputs.size()) + " AS " + SqlName(column.name));
  }
  return fmt::to_string(fmt::join(inputs, ", "));
}

std::string StampText(int64_t micros) {
  constexpr int64_t kLast = 253'402'300'799'999'999;  // The end of the year 9999.
  Instant instant = Instant::FromCount(std::clamp<int64_t>(micros, 0, kLast), 6);
  const int32_t fraction = std::exchange(instant.nanos, 0) / 1000;
  Arena arena;
  const std::string_view seconds = TimestampText(instant, arena);
  return fmt::format("{}.{:06}Z", seconds.substr(0, seconds.size() - 1), fraction);
}

std::string CreateSql(const Database& database, const Definition& table) {
  Texts parts;
  for (const Column& column : table.columns) {
    parts.push_back(ColumnSql(database, column) + (column.nullable ? "" : " NOT NULL"));
  }
  Texts key;
  for (const std::string& name : table.key) key.push_back(SqlName(name));
  if (!key.empty()) parts.push_back(fmt::format("PRIMARY KEY ({})", fmt::join(key, ", ")));
  return fmt::format("CREATE TABLE {} ({})", SqlName(table.name), fmt::join(parts, ", "));
}

std::string AddColumnSql(const Database& database, const TableName& table, const Column& column) {
  return fmt::format("ALTER TABLE {} ADD COLUMN {}", SqlName(table), ColumnSql(database, column));
}

std::string SelectSql(const Database& database, const TableName& table,
                      std::span<const Column> columns) {
  Texts texts;
  for (const Column& column : columns) texts.push_back(database.TextSql(column));
  if (texts.empty()) texts.emplace_back("NULL");
  return fmt::format("SELECT {} FROM {}", fmt::join(texts, ", "), SqlName(table));
}

void AddConditions(const Database& database, const Definition& table, const Deletion& deletion,
                   Statement& statement) {
  Texts& parameters = statement.parameters;
  Texts conditions;
  const auto add_bound = [&](std::optional<int64_t> micros, std::string_view comparison) {
    if (!micros) return;
    parameters.push_back(StampText(*micros));
    conditions.push_back(fmt::format("{} {} ${}",
                                     SqlName(Named(database, table, kStampColumn).name), comparison,
                                     parameters.size()));
  };
  add_bound(deletion.changed_since, ">=");
  add_bound(deletion.changed_until, "<");
  for (const Filter& filter : deletion.filters) {
    conditions.push_back(
        FilterSql(database, Named(database, table, filter.column), filter, parameters));
  }
  if (!conditions.empty())
    statement.sql += fmt::format(" WHERE {}", fmt::join(conditions, " AND "));
}

std::string InsertSql(const Database& database, const TableName& table, const Rows& rows) {
  return fmt::format("INSERT INTO {} AS stored ({}) SELECT {}", SqlName(table),
                     NamesSql(rows.columns), InputsSql(database, rows));
}

std::string UpsertSql(const Database& database, const TableName& table, const Rows& rows,
                      size_t key_size, const Column* stamp) {
  const std::string set = SetSql(database, rows, key_size, stamp, "excluded");
  // Without the WHERE, SQLite would take ON for a join's.
  return fmt::format("{} WHERE true ON CONFLICT ({}) DO {}", InsertSql(database, table, rows),
                     KeyIn("", rows, key_size), set.empty() ? "NOTHING" : "UPDATE " + set);
}

std::string UpdateSql(const Database& database, const TableName& table, const Rows& rows,
                      size_t key_size, const Column* stamp) {
  const std::string set = SetSql(database, rows, key_size, stamp, "given");
  if (set.empty()) return {};
  return fmt::format("UPDATE {} AS stored {} AND ({}) = ({})", SqlName(table), set,
                     KeyIn("stored.", rows, key_size), KeyIn("given.", rows, key_size));
}

std::string InsertMissingSql(const Database& database, const TableName& table, const Rows& rows,
                             size_t key_size) {
  return fmt::format(
      "INSERT INTO {0} ({1}) SELECT * FROM (SELECT {2}) AS given "
      "WHERE NOT EXISTS (SELECT 1 FROM {0} AS stored WHERE ({3}) = ({4}))",
      SqlName(table), NamesSql(rows.columns), InputsSql(database, rows),
      KeyIn("stored.", rows, key_size), KeyIn("given.", rows, key_size));
}

std::string DeleteSql(const Database& database, const TableName& table, const Rows& keys) {
  return fmt::format("DELETE FROM {} WHERE ({}) IN (SELECT {})", SqlName(table),
                     NamesSql(keys.columns), InputsSql(database, keys));
}

}  // namespace tailrace::table
