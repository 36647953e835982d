#include "pipeline/ledger.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "json/strings.h"

namespace tailrace {
namespace {

using Coverage = Schema::Coverage;

std::string OutputName(const Plan& plan, const std::string& subtable) {
  return plan.projection.table.Qualified() + json::Unescape(subtable);
}

std::optional<TableName> RootOf(const Schema& schema) {
  return schema.ancestors.empty() ? std::nullopt : std::optional(schema.ancestors.front());
}

// Under any name.
bool IsSame(const Schema& schema, const Ledger::Table& table) {
  return ((schema.id != 0 && schema.id == table.schema.id) ||
          schema.table.Qualified() == table.schema.table.Qualified()) &&
         schema.copies == table.schema.copies;
}

bool Reaches(const Plan& plan, const Ledger::Table& table) {
  return (plan.schema.starts_copy || IsSame(plan.schema, table)) &&
         table.output == plan.projection.table.Qualified();
}

// In a database a column moves to the right only if it is another column of the same name.
bool HasMovedRight(const std::string& column, const Schema& before, const Schema& now) {
  if (!now.from_catalog) return false;
  const auto was = std::ranges::find(before.columns, column, &Column::name);
  const auto is = std::ranges::find(now.columns, column, &Column::name);
  // Columns before it may have been dropped meanwhile, and then only the order shows it.
  const auto has_passed = [&](const Column& other) {
    return std::ranges::find(was, before.columns.end(), other.name, &Column::name) !=
           before.columns.end();
  };
  return is - now.columns.begin() > was - before.columns.begin() ||
         std::any_of(now.columns.begin(), is, has_passed);
}

std::string Describe(const std::vector<Plan::Placing>& placing) {
  std::vector<std::string> columns;
  columns.reserve(placing.size());
  for (const Plan::Placing& column : placing) {
    columns.push_back(Quoted(column.name) +
                      (column.scale != 0 ? fmt::format(" with scale {}", column.scale) : ""));
  }
  return columns.empty() ? "no column" : fmt::to_string(fmt::join(columns, ", "));
}

[[noreturn]] void FailPlacing(const Plan& plan, const Ledger::Table& table,
                              std::string_view advice) {
  Fail(
      "its rows were placed by {}, and this one would be by {}, so earlier rows could not be found "
      "again. {}",
      Describe(table.placing), Describe(plan.placing), advice);
}

// A worker plans a partial row by what it holds. This checks that whole rows were planned alike.
void RefuseUnplaceable(const Plan& plan, const Ledger::Table& table) {
  const auto strict = [](std::vector<Plan::Placing> placing) {
    std::erase_if(placing, [](const Plan::Placing& column) { return column.delete_goes_anyway; });
    return placing;
  };
  for (const Plan::Effect& effect : plan.effects) {
    if (effect.column >= plan.schema.columns.size()) continue;
    const Column& column = plan.schema.columns[effect.column];
    const auto whole = table.columns.find(column.name);
    if (column.type.kind == Type::Kind::kUnknown && whole != table.columns.end() &&
        whole->second.is_logical()) {
      Fail(
          "column {} is of type {} in the schema block of whole rows, and this message has none. "
          "Declare the type under `types` in source.tables",
          Quoted(column.name), whole->second.Describe());
    }
  }
  for (const Plan::Use use : plan.presumed_absent) {
    const std::string& name = plan.projection.columns[use.column].name;
    if (!table.columns.contains(name)) continue;
    Fail(
        "an expression may read column {}, which this update leaves out. List the column under "
        "`types` in source.tables, so that it counts as unchanged and not as missing",
        Quoted(name));
  }
  if (strict(plan.placing) == strict(table.placing)) return;
  FailPlacing(plan, table,
              "If the table has changed, start again from a new snapshot. If this old row is only "
              "a key, set REPLICA IDENTITY FULL on the table, and old_rows: full in source.tables");
}

bool CanBeLarge(Type type) {
  using enum Type::Kind;
  if (type.kind == kNumber) return type.variety == Type::Variety::kAny;
  return type.kind <= kDecimal ? type.kind != kBoolean : type.kind == kBytes || type.kind >= kJson;
}

void RememberLargeColumns(const Plan& plan, Ledger::Table& table) {
  table.omitted.clear();
  for (ColumnIndex index = 0; index < plan.schema.columns.size(); ++index) {
    const Column& column = plan.schema.columns[index];
    const Projection::Output& output = plan.projection.columns[index];
    if (column.present && !output.dropped && CanBeLarge(column.type)) {
      table.large[column.name] = output.type;
    }
  }
  const std::vector<Projection::Output>& outputs = plan.projection.columns;
  for (const auto& [use, cell] : plan.ragged) {
    if (use.column < plan.schema.columns.size()) table.replaced.insert(outputs[use.column].name);
  }
  for (const ColumnIndex index : plan.projection.appended) {
    if (outputs[index].dropped || !outputs[index].formula) continue;
    for (const ColumnIndex input : outputs[index].formula->inputs) {
      if (input < plan.schema.columns.size() && outputs[input].dropped &&
          plan.schema.columns[input].type.kind >= Type::Kind::kJson) {
        table.replaced.insert(outputs[input].name);
      }
    }
  }
}

void RememberColumns(const Plan& plan, Ledger::Table& table) {
  RememberLargeColumns(plan, table);
  table.proven = true;
  for (const Column& column : plan.schema.columns) {
    if (column.present) table.columns[column.name] = column.type;
  }
  for (const auto [step, column] : plan.guarded) {
    table.guarded.emplace(step, plan.schema.columns[column].name);
  }
}

// A document's key is "id" in a tombstone, and no step would find it under that name.
void RefuseOtherKey(const Plan& plan, const Ledger::Table& table) {
  const auto key_of = [](const Schema& schema) {
    return schema.key.size() == 1 ? schema.columns[schema.key.front()].name : "";
  };
  if (plan.schema.coverage == Coverage::kPartial && table.schema.coverage == Coverage::kSparse &&
      key_of(table.schema) == "_id" && key_of(plan.schema) == "id") {
    Fail(
        "this tombstone does not follow its delete, and does not show that it is a document's. Say "
        "so in source.tables, with {{key: [_id]}}");
  }
}

// Other steps than the last run's may open a table's documents, or cease to. Its key then has
// another name and text.
void NoticeOpenedDocuments(const Plan& plan, Ledger::Table& table) {
  const std::pair change(table.schema.coverage, plan.schema.coverage);
  if (change != std::pair(Coverage::kOpaque, Coverage::kSparse) &&
      change != std::pair(Coverage::kSparse, Coverage::kOpaque)) {
    return;
  }
  if (!table.placing.empty() && table.placing != plan.placing) {
    FailPlacing(plan, table,
                "Start again from a new snapshot, with `columns: [_id]` on the shard step, or add "
                "--accept-changes");
  }
  table.proven = false;
  table.fingerprint.reset();
}

// Rows whose documents differ take turns, and that is no change of the table's schema.
bool OnlyRevealsOtherNames(const Plan& plan, const Ledger::Table& table) {
  constexpr size_t kMostRemembered = 10'000;
  if (plan.schema.revealed.empty() || !table.fingerprint || plan.placing != table.placing ||
      table.partial_fits.size() >= kMostRemembered) {
    return false;
  }
  Schema schema = plan.schema;
  schema.revealed = table.schema.revealed;
  return schema == table.schema;
}

void Remember(const Plan& plan, Ledger::Table& table) {
  if (table.fingerprint && !plan.schema.insert_only && plan.placing != table.placing) {
    FailPlacing(plan, table, "Start again from a new snapshot, or route by columns that stay");
  }
  table.fingerprint = plan.fingerprint;
  table.columns.clear();
  table.large.clear();
  table.replaced.clear();
  table.guarded.clear();
  table.partial_fits.clear();
  RememberColumns(plan, table);
  table.placing = plan.placing;
  table.shards = plan.projection.shards;
}

}  // namespace

Ledger::Table& Ledger::TableOf(const Plan& plan) {
  if (tables_.size() >= most_tables_ && !tables_.contains(plan.source_name)) {
    Fail("the feed has more than {} tables. If that is not a mistake, raise limits.tables",
         most_tables_);
  }
  const auto [entry, is_new] = tables_.try_emplace(plan.source_name);
  if (is_new) {
    entry->second.name = plan.source_name;
    entry->second.output = plan.projection.table.Qualified();
    entry->second.root = RootOf(plan.schema);
    // Until a schema is admitted, only the names and the key are to be trusted.
    entry->second.schema = plan.schema;
    entry->second.schema.coverage = Coverage::kNoRow;
    ++version_;
  }
  return entry->second;
}

// A source name may pass to another table, and a partition's output name depends on its ancestors.
void Ledger::Follow(const Plan& plan, Table& table) {
  table.root = RootOf(plan.schema);
  if (plan.schema.id != table.schema.id) unlisted_.erase(table.name);
  std::string output = plan.projection.table.Qualified();
  if (output == table.output) return;
  unlisted_.erase(table.name);
  for (auto& [name, writers] : writers_) std::erase(writers, &table);
  for (const std::string& subtable : table.subtables) AddWriter(plan, table, subtable);
  table.output = std::move(output);
  table.fingerprint.reset();
}

void Ledger::Relist(const Ledger& catalog) {
  std::erase_if(unlisted_, [&](const std::string& name) {
    Table& table = tables_.at(name);
    for (const auto& [listed_name, listed] : catalog.tables_) {
      if (listed.output != table.output || !IsSame(listed.schema, table)) continue;
      table.root = listed.root;
      return true;
    }
    return false;
  });
}

std::vector<const Ledger::Table*> Ledger::Reach(const Plan& plan) const {
  std::vector<const Table*> reached = {Find(plan)};
  if (!plan.schema.from_catalog) return reached;
  for (const auto& [name, table] : tables_) {
    if (name != plan.source_name && Reaches(plan, table)) reached.push_back(&table);
  }
  return reached;
}

const Ledger::Table* Ledger::Find(const Plan& plan) const {
  const auto found = tables_.find(plan.source_name);
  return found == tables_.end() ? nullptr : &found->second;
}

void Ledger::Admit(const Plan& plan) {
  const Coverage coverage = plan.schema.coverage;
  Table& table = TableOf(plan);
  if (plan.schema.from_catalog) Follow(plan, table);
  if (table.fingerprint == plan.fingerprint || table.partial_fits.contains(plan.fingerprint) ||
      coverage == Coverage::kNoRow || plan.dropped_by != kNoStep || !plan.problems.empty()) {
    return;
  }
  NoticeOpenedDocuments(plan, table);
  if (!table.proven && plan.unproven) throw Error(chain_.Describe(*plan.unproven));
  if (coverage == Coverage::kSparse) {
    // Rows of any shape may follow, so there is nothing more to learn.
    if (!std::exchange(table.proven, true)) Keep(plan, table);
    table.placing = plan.placing;
  } else {
    RefuseOtherKey(plan, table);
    RefuseLikelyRename(plan, table);
    if (plan.schema.from_catalog && !table.proven) RefuseLikelyRenameSinceOtherNames(plan);
    if (OnlyRevealsOtherNames(plan, table)) {
      RememberColumns(plan, table);
      table.partial_fits.insert(plan.fingerprint);
    } else if (coverage != Coverage::kPartial) {
      Remember(plan, table);
      Keep(plan, table);
    } else if (table.fingerprint) {
      RefuseUnplaceable(plan, table);
      table.partial_fits.insert(plan.fingerprint);
      RememberLargeColumns(plan, table);
    } else if (!plan.unproven) {
      if (!table.proven) Keep(plan, table);
      RememberColumns(plan, table);
    }
  }
  // A Singer stream's key is advice to its target, which may well merge several.
  table.keyed =
      !plan.schema.insert_only || (!plan.projection.key.empty() && !plan.schema.json_schema);
  table.key_replaced = plan.projection.key_replaced;
  if (!plan.projection.split) AddSubtable(plan, "");
}

const std::vector<Column>& Ledger::Omitted(const Plan& plan) {
  Table& table = TableOf(plan);
  const auto [entry, is_new] = table.omitted.try_emplace(plan.fingerprint);
  if (!is_new) return entry->second;
  std::map<std::string, Type> lacking = table.large;
  for (const Column& column : plan.schema.columns) lacking.erase(column.name);
  for (const auto& [name, type] : lacking) entry->second.push_back({name, type});
  return entry->second;
}

void Ledger::RequireReplaced(const Plan& plan) {
  for (const std::string& name : TableOf(plan).replaced) {
    const std::vector<Projection::Output>& columns = plan.projection.columns;
    const auto column = std::ranges::find(columns, name, &Projection::Output::name);
    const bool is_planned =
        column != columns.end() && (column->source_cell != Projection::Output::kNotLoaded ||
                                    column - columns.begin() < std::ssize(plan.schema.columns));
    if (is_planned) continue;
    Fail(
        "the update lacks column {}, as it would an unchanged TOAST value, and the columns that a "
        "step makes of it would be lost.\n  Set REPLICA IDENTITY FULL on the table.",
        Quoted(name));
  }
}

void Ledger::RequireWhole(const Plan& plan) {
  RequireReplaced(plan);
  const std::vector<Column>& omitted = Omitted(plan);
  if (omitted.empty()) return;
  Fail(
      "the row must be written whole, since it moves or the sink's format cannot leave a value "
      "out, "
      "but the update lacks column {}, as it would an unchanged TOAST value.\n  Set REPLICA "
      "IDENTITY "
      "FULL on the table. If the column is not wanted, or no longer exists, drop it with a "
      "`columns` "
      "step and if_present: true.",
      Quoted(omitted.front().name));
}

void Ledger::Keep(const Plan& plan, Table& table) {
  table.schema = plan.schema;
  table.guards_may_lapse = plan.guards_may_lapse;
  ++version_;
}

void Ledger::Restore(const Plan& plan, const std::vector<std::string>& subtables,
                     bool lost_subtables, bool placed_anew) {
  const bool is_new = Find(plan) == nullptr;
  Table& table = TableOf(plan);
  if (is_new && !plan.unproven) Admit(plan);
  // Under other steps the schema may prove nothing, but it still shows which columns are new.
  if (is_new && !table.proven && plan.schema.coverage <= Coverage::kPartial) {
    RememberColumns(plan, table);
    Keep(plan, table);
    table.proven = false;
  }
  if (is_new && !table.proven && plan.schema.coverage == Coverage::kOpaque) {
    Keep(plan, table);
    table.placing = plan.placing;
  }
  if (is_new && placed_anew) {
    table.fingerprint.reset();
    table.placing.clear();
  }
  if (!plan.projection.split) return;
  for (const std::string& subtable : subtables) AddSubtable(plan, subtable);
  table.lost_subtables |= lost_subtables;
}

void Ledger::RefuseLikelyRenameSinceOtherNames(const Plan& plan) const {
  for (const auto& [name, table] : tables_) {
    if (IsSame(plan.schema, table)) RefuseLikelyRename(plan, table);
  }
}

void Ledger::RefuseLikelyRename(const Plan& plan, const Table& table) const {
  const Schema& schema = plan.schema;
  std::set<std::string_view> present;
  for (const Column& column : schema.columns) {
    if (column.present && !column.only_in_old_row) present.insert(column.name);
  }
  std::set<std::pair<StepIndex, ColumnIndex>> guarded;
  for (const auto [step, column] : plan.guarded) guarded.emplace(step, column);

  StepIndex checked = kNoStep;
  for (const auto& [step, gone] : table.guarded) {
    const bool stays = present.contains(gone) && !HasMovedRight(gone, table.schema, schema);
    if (stays || std::exchange(checked, step) == step) continue;
    for (ColumnIndex index = 0; index < schema.columns.size(); ++index) {
      const Column& fresh = schema.columns[index];
      if (!fresh.present || table.columns.contains(fresh.name) || guarded.contains({step, index}) ||
          schema.Declares(fresh.name)) {
        continue;
      }
      Fail(
          "{}: column {} is gone and column {} is new, so it may have been renamed. If so, name "
          "the new one in the step. If not, list it under `types` in source.tables",
          chain_.links()[step].label, Quoted(gone), Quoted(fresh.name));
    }
  }
}

void Ledger::AddMember(const Plan& plan, const std::string& path) {
  if (TableOf(plan).members.insert(path).second) ++version_;
}

void Ledger::RequireMember(const Plan& plan, const Plan::Sought& sought) {
  if (TableOf(plan).members.contains(sought.path)) return;
  Fail(
      "{}: the first document in column {} has no member {}. If the path is right, list it under "
      "`types` in source.tables, limit the step with `tables`, or set `if_present: true`",
      chain_.links()[sought.step].label, Quoted(plan.schema.columns[sought.column].name),
      Quoted(sought.path));
}

void Ledger::AddAlias(const Plan& plan, const std::string& alias) {
  aliases_.emplace(alias, plan.source_name);
}

void Ledger::CheckTombstoneName(const Plan& plan, bool in_doubt) const {
  if (const auto alias = aliases_.find(plan.source_name); alias != aliases_.end()) {
    Fail(
        "this tombstone does not follow its delete, and earlier records like it held rows of table "
        "{}. Give the record that name as its \"table\"",
        Quoted(alias->second));
  }
  if (in_doubt && Find(plan) == nullptr && plan.dropped_by == kNoStep && chain_.hides_by_table()) {
    Fail(
        "that name is only a guess for a tombstone that does not follow its delete, and no row has "
        "had it. If it is right, list it in source.tables. If not, give the record its full name "
        "as \"table\", or set source.table");
  }
}

void Ledger::AddSubtable(const Plan& plan, const std::string& subtable) {
  Table& table = TableOf(plan);
  if (table.subtables.contains(subtable)) return;
  if (plan.projection.split && subtables_ == most_subtables_) {
    Fail(
        "it would make more than {} subtables. Split by a column with fewer values, or raise "
        "limits.subtables",
        most_subtables_);
  }
  AddWriter(plan, table, subtable);
  table.subtables.insert(subtable);
  ++version_;
  subtables_ += plan.projection.split ? 1 : 0;
}

void Ledger::AddWriter(const Plan& plan, const Table& table, const std::string& subtable) {
  std::vector<const Table*>& writers = writers_[OutputName(plan, subtable)];
  for (const Table* other : writers) {
    // The partitions of one table share its key.
    const bool are_siblings = table.root && table.root == other->root;
    if (!table.keyed || !other->keyed || (table.key_replaced && other->key_replaced) ||
        are_siblings || IsSame(plan.schema, *other) || unlisted_.contains(other->name)) {
      continue;
    }
    Fail(
        "it would share the output name {} with table {}, and rows with equal keys would "
        "overwrite each other. Rename one, or add a `key` step whose columns are unique in both",
        Quoted(plan.projection.table.Qualified() + (subtable.empty() ? "" : "…")),
        Quoted(other->name));
  }
  writers.push_back(&table);
}

const Ledger::Table* Ledger::SharerOf(const Plan& plan, const std::string& subtable) const {
  const auto writers = writers_.find(OutputName(plan, subtable));
  if (writers == writers_.end()) return nullptr;
  const Table* own = Find(plan);
  const auto other = std::ranges::find_if(writers->second, [&](auto* t) {
    return t != own && !Reaches(plan, *t) && !unlisted_.contains(t->name);
  });
  return other == writers->second.end() ? nullptr : *other;
}

}  // namespace tailrace
