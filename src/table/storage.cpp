#include "table/storage.h"

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "table/sql_name.h"
#include "table/statements.h"

namespace tailrace::table {
namespace {

constexpr size_t kMostBacklogBytes = size_t{4} << 20;

}  // namespace

Storage::Storage(const Address& address, Use use, const Runtime& runtime)
    : database_(Connect(address, use == Use::kRead, runtime)),
      catalog_(*database_, use != Use::kScratch, runtime.monitor) {}

std::vector<std::string> Storage::List() {
  std::map<std::string, std::string> recorded;
  for (const Catalog::Entry& entry : catalog_.Entries()) recorded[SqlName(entry.name)] = entry.id;
  std::vector<std::string> ids;
  for (const TableName& name : database_->List()) {
    if (const auto found = recorded.find(SqlName(name)); found != recorded.end()) {
      ids.push_back(found->second);
    } else if (!catalog_.IsOwnTable(name)) {
      ids.push_back(name.Qualified());
    }
  }
  std::ranges::sort(ids);
  return ids;
}

std::optional<Storage::Table> Storage::Describe(std::string_view id) {
  const Catalog::Entry entry = catalog_.Find(id);
  std::optional<Definition> definition = database_->Describe(entry.name);
  if (!definition) return std::nullopt;
  const bool has_stamps = std::erase_if(definition->columns, [&](const Column& column) {
                            return catalog_.records() && column.name == kStampColumn;
                          }) > 0;
  return Table{std::move(*definition), has_stamps, entry.created, entry.loaded};
}

void Storage::Read(const Table& table, const Selection& selection,
                   const std::function<bool(std::span<const Value>)>& take) {
  const Column stamp{std::string(kStampColumn), ValueType::kTimestamp};
  const auto named = [&](std::string_view name) -> const Column& {
    const Column* column = table.has_stamps && name == kStampColumn ? &stamp : table.Find(name);
    if (column == nullptr) {
      Fail("table {} has no column {}", Quoted(table.name.Qualified()), Quoted(name));
    }
    return *column;
  };
  std::vector<Column> columns;
  Database::Output output{.take = take};
  for (const std::string& name : selection.columns) {
    output.types.push_back(columns.emplace_back(named(name)).type);
  }
  Statement query{SelectSql(*database_, table.name, columns)};
  Definition stored = table;
  if (table.has_stamps) stored.columns.push_back(stamp);
  AddConditions(*database_, stored, {selection.changed_since, {}, selection.filters}, query);
  database_->Query("read table " + Quoted(table.name.Qualified()), query.sql, query.parameters,
                   output);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): try_emplace moves it.
Load& Storage::Open(std::string_view id, LoadRules rules) {
  const std::string full_id = catalog_.FullId(id);
  if (loads_.contains(full_id)) Fail("table {} is loaded twice", Quoted(id));
  return loads_.try_emplace(full_id, catalog_, backlog_, id, std::move(rules)).first->second;
}

void Storage::Relieve() {
  if (backlog_.bytes >= kMostBacklogBytes) Drain(&Load::Flush);
}

void Storage::Finish() { Drain(&Load::Finish); }

void Storage::Commit() {
  Finish();
  database_->Commit();
  for (auto& [id, load] : loads_) load.Committed();
}

void Storage::Drain(void (Load::*send)()) {
  for (auto& [id, load] : loads_) (load.*send)();
  backlog_.arena.Reset();
  backlog_.bytes = 0;
}

}  // namespace tailrace::table
