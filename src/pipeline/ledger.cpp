#include "pipeline/ledger.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "json/strings.h"

namespace tailrace {
namespace {

using Coverage = Schema::Coverage;

std::string OutputName(const Plan& plan, const std::string& subtable) {
  return plan.projection.table.Qualified() + json::Unescape(subtable);
}

bool Holds(const Schema& schema, std::string_view name) {
  return std::ranges::any_of(schema.columns, [&](auto& c) { return c.present && c.name == name; });
}

bool Guards(const Plan& plan, StepIndex step, ColumnIndex column) {
  return std::ranges::any_of(
      plan.guarded, [&](Plan::Use use) { return use.step == step && use.column == column; });
}

}  // namespace

Ledger::Table& Ledger::TableOf(const Plan& plan) {
  const std::string name = plan.schema.table.Qualified();
  return tables_.try_emplace(name, Table{name}).first->second;
}

const Ledger::Table* Ledger::Find(const Plan& plan) const {
  const auto found = tables_.find(plan.schema.table.Qualified());
  return found == tables_.end() ? nullptr : &found->second;
}

void Ledger::Admit(const Plan& plan) {
  const Coverage coverage = plan.schema.coverage;
  if (const auto known = admitted_.find(plan.fingerprint); known != admitted_.end()) {
    const Admission& admission = known->second;
    if (coverage != Coverage::kPartial || admission.version == admission.table->version) return;
  }
  Table& table = TableOf(plan);
  if (coverage == Coverage::kNoRow || plan.dropped_by != kNoStep || !plan.problems.empty()) return;
  if (!table.proven && plan.unproven) throw Error(chain_.Describe(*plan.unproven));
  if (coverage == Coverage::kSparse) {
    // Rows of any shape may follow, so there is nothing more to learn and no end of fingerprints.
    if (!table.judged) Remember(plan, table);
  } else {
    RefuseLikelyRename(plan, table);
    if (coverage != Coverage::kPartial) {
      Remember(plan, table);
    } else if (table.judged) {
      RefuseUnplaceable(plan, table);
    } else if (!plan.unproven) {
      RememberColumns(plan, table);
    }
    admitted_[plan.fingerprint] = {&table, table.version};
  }
  table.insert_only = plan.schema.insert_only;
  table.key_replaced = plan.projection.key_replaced;
  if (!plan.projection.split) AddSubtable(plan, "");
}

void Ledger::RefuseLikelyRename(const Plan& plan, const Table& table) const {
  const Schema& schema = plan.schema;
  for (ColumnIndex index = 0; index < schema.columns.size(); ++index) {
    const Column& fresh = schema.columns[index];
    if (!fresh.present || table.columns.contains(fresh.name) || schema.Declares(fresh.name))
      continue;
    for (const auto& [step, gone] : table.guarded) {
      if (Guards(plan, step, index) || Holds(schema, gone)) continue;
      Fail(
          "{}: column {} is gone and column {} is new, so it may have been renamed. If so, name "
          "the new one in the step. If not, list it under `types` in source.tables",
          chain_.links()[step].label, Quoted(gone), Quoted(fresh.name));
    }
  }
}

// A worker plans a partial row by what it holds. This checks that whole rows were planned alike.
void Ledger::RefuseUnplaceable(const Plan& plan, const Table& table) {
  if (plan.placing_columns != table.placing_columns) {
    Fail(
        "its rows are placed by the columns {}, which this old row does not hold as whole rows "
        "do. Set REPLICA IDENTITY FULL on the table, and old_rows: full in source.tables",
        fmt::join(table.placing_columns, ", "));
  }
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
}

void Ledger::RememberColumns(const Plan& plan, Table& table) {
  table.proven = true;
  for (const Column& column : plan.schema.columns) {
    if (column.present) table.columns[column.name] = column.type;
  }

  for (const auto [step, column] : plan.guarded) {
    table.guarded.emplace(step, plan.schema.columns[column].name);
  }
}

void Ledger::Remember(const Plan& plan, Table& table) {
  table.judged = true;
  ++table.version;
  table.guarded.clear();
  RememberColumns(plan, table);
  table.placing_columns = plan.placing_columns;
  table.shards = plan.projection.shards;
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
  std::vector<const Table*>& writers = writers_[OutputName(plan, subtable)];
  for (const Table* other : writers) {
    if (table.insert_only || other->insert_only || (table.key_replaced && other->key_replaced)) {
      continue;
    }
    Fail(
        "it would share the output name {} with table {}, and rows with equal keys would "
        "overwrite each other. Rename one, or add a `key` step whose columns are unique in both",
        Quoted(plan.projection.table.Qualified() + (subtable.empty() ? "" : "…")),
        Quoted(other->name));
  }
  writers.push_back(&table);
  table.subtables.insert(subtable);
  subtables_ += plan.projection.split ? 1 : 0;
}

const Ledger::Table* Ledger::SharerOf(const Plan& plan, const std::string& subtable) const {
  const auto writers = writers_.find(OutputName(plan, subtable));
  if (writers == writers_.end()) return nullptr;
  const Table* own = Find(plan);
  const auto other = std::ranges::find_if(writers->second, [&](auto* t) { return t != own; });
  return other == writers->second.end() ? nullptr : *other;
}

}  // namespace tailrace
