#include "table/catalog.h"

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "json/strings.h"
#include "model/number.h"
#include "table/sql_name.h"
#include "table/stored_name.h"

namespace tailrace::table {
namespace {

constexpr std::string_view kRead = "read tailrace's own tables";
constexpr std::string_view kWrite = "write tailrace's own tables";
constexpr std::string_view kFormatMark = "format";

// An id may hold what a database's text cannot, so it is stored as the inside of a JSON string.
std::string StoredId(std::string_view id) {
  std::string escaped;
  json::AppendEscaped(id, escaped);
  return escaped;
}

}  // namespace

Catalog::Catalog(Database& database, bool records, Monitor& monitor)
    : database_(database),
      records_(records),
      monitor_(monitor),
      tables_(database.NameOf("_tailrace_tables")),
      marks_(database.NameOf("_tailrace_marks")) {
  std::ignore = Exists();
}

bool Catalog::Exists() {
  if (exists_ || !records_ || !database_.Describe(marks_)) return exists_;
  exists_ = true;
  const std::string format = Mark(kFormatMark).value_or("none");
  if (format != std::to_string(kFormat)) {
    Fail<ConfigError>(
        "tailrace's own tables in the {} database have format version {}, and this release reads "
        "only version {}. Use the release that wrote them, or a later one",
        database_.traits().name, Quoted(format), kFormat);
  }
  return true;
}

void Catalog::Create() {
  database_.Begin();
  if (!records_ || Exists()) return;
  database_.Lock(marks_.Qualified());
  if (Exists()) return;
  database_.Execute(
      kWrite,
      fmt::format("CREATE TABLE {} (name text PRIMARY KEY, value text NOT NULL)", SqlName(marks_)));
  database_.Execute(
      kWrite, fmt::format("CREATE TABLE {} (id text PRIMARY KEY, schema_name text NOT NULL, "
                          "table_name text NOT NULL, own integer NOT NULL, writer text NOT NULL, "
                          "created_us bigint NOT NULL, loaded_us bigint NOT NULL)",
                          SqlName(tables_)));
  database_.Execute(kWrite,
                    fmt::format("CREATE INDEX _tailrace_table_names ON {} (lower(table_name))",
                                SqlName(tables_)));
  exists_ = true;
  std::ignore = SetMark(kFormatMark, std::nullopt, std::to_string(kFormat));
}

std::string Catalog::FullId(std::string_view id) const { return database_.NameOf(id).Qualified(); }

bool Catalog::IsOwnTable(const TableName& name) const {
  constexpr std::string_view kPrefix = "_tailrace_";
  return records_ && name.space == marks_.space &&
         EqualIgnoringCase(std::string_view(name.name).substr(0, kPrefix.size()), kPrefix);
}

std::vector<Catalog::Entry> Catalog::Select(std::string_view condition,
                                            const Database::Texts& parameters) {
  std::vector<Entry> entries;
  if (!Exists()) return entries;
  const auto take = [&](std::span<const Value> row) {
    entries.push_back({json::Unescape(row[0].text),
                       {std::string(row[1].text), std::string(row[2].text)},
                       row[3].text == "1",
                       std::string(row[4].text),
                       ParseInteger(row[5].text),
                       ParseInteger(row[6].text)});
    return true;
  };
  database_.Query(kRead,
                  fmt::format("SELECT id, schema_name, table_name, own, writer, created_us, "
                              "loaded_us FROM {} WHERE {}",
                              SqlName(tables_), condition),
                  parameters, {.take = take});
  return entries;
}

std::vector<Catalog::Entry> Catalog::Entries() { return Select("true", {}); }

bool Catalog::IsTaken(const TableName& name) {
  return IsOwnTable(name) ||
         std::ranges::any_of(Select("lower(table_name) = lower($1)", {name.name}),
                             [&](const Entry& other) {
                               return database_.traits().folds_case || other.name == name;
                             });
}

Catalog::Entry Catalog::Find(std::string_view id) {
  Entry entry{FullId(id)};
  std::vector<Entry> found = Select("id = $1", {StoredId(entry.id)});
  if (!found.empty()) return std::move(found.front());
  const Database::Traits& traits = database_.traits();
  const TableName wanted = database_.NameOf(id);
  entry.name = {wanted.space.empty() ? "" : FittingName(wanted.space, traits),
                FittingName(wanted.name, traits)};
  if (IsTaken(entry.name)) entry.name.name = DistinctName(wanted.name, traits);
  return entry;
}

Catalog::Entry Catalog::Claim(std::string_view id) {
  Create();
  database_.Lock(FullId(id));
  return Find(id);
}

void Catalog::Record(const Entry& entry) {
  if (!records_) return;
  database_.Execute(
      kWrite,
      fmt::format("INSERT INTO {} VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE "
                  "SET own = $4, writer = $5, created_us = $6, loaded_us = $7",
                  SqlName(tables_)),
      {StoredId(entry.id), entry.name.space, entry.name.name, entry.own ? "1" : "0", entry.writer,
       std::to_string(entry.created.value_or(0)), std::to_string(entry.loaded.value_or(0))});
}

void Catalog::Forget(const Entry& entry) {
  database_.Begin();
  database_.Execute(kWrite, fmt::format("DELETE FROM {} WHERE id = $1", SqlName(tables_)),
                    {StoredId(entry.id)});
}

std::map<std::string, std::string> Catalog::SelectMarks(std::string_view condition,
                                                        std::string_view parameter) {
  std::map<std::string, std::string> marks;
  if (!Exists()) return marks;
  const auto take = [&](std::span<const Value> row) {
    marks.emplace(row[0].text, row[1].text);
    return true;
  };
  database_.Query(kRead,
                  fmt::format("SELECT name, value FROM {} WHERE {}", SqlName(marks_), condition),
                  {std::string(parameter)}, {.take = take});
  return marks;
}

std::optional<std::string> Catalog::Mark(std::string_view name) {
  const auto marks = SelectMarks("name = $1", name);
  return marks.empty() ? std::nullopt : std::optional(marks.begin()->second);
}

std::map<std::string, std::string> Catalog::MarksUnder(std::string_view prefix) {
  return SelectMarks("substr(name, 1, length($1)) = $1", prefix);
}

bool Catalog::SetMark(std::string_view name, const std::optional<std::string>& expected,
                      std::string_view value) {
  Create();
  Database::Texts parameters = {std::string(name), std::string(value)};
  if (expected) parameters.push_back(*expected);
  const std::string table = SqlName(marks_);
  const std::string sql =
      expected ? fmt::format("UPDATE {} SET value = $2 WHERE name = $1 AND value = $3", table)
               : fmt::format("INSERT INTO {} VALUES ($1, $2) ON CONFLICT DO NOTHING", table);
  return database_.Execute(kWrite, sql, parameters) == 1;
}

void Catalog::RemoveMark(std::string_view name) {
  Create();
  database_.Execute(kWrite, fmt::format("DELETE FROM {} WHERE name = $1", SqlName(marks_)),
                    {std::string(name)});
}

}  // namespace tailrace::table
