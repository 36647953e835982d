#include "transform/mapping/mapped_columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "transform/routing.h"

namespace tailrace::mapping {
namespace {

bool IsRenamed(const ColumnMapping& column) { return column.destination != column.source; }

void BindCast(Cast cast, ColumnIndex index, Binder& binder) {
  if (!binder.schema().insert_only && std::ranges::count(binder.projection().key, index) > 0) {
    cast.exact = true;
    cast.nullable = false;
  }
  const BoundColumn column = binder.Read(index, "cast");
  binder.Add([cast, column, step = binder.step()](Batch& batch, Workspace& workspace) {
    const std::span<Cell> cells = batch.column(column.cell);
    uint64_t count = 0;
    for (const uint32_t row : batch.selection) {
      if (cells[row].state == Cell::State::kNotSent) continue;
      count += cells[row].state == Cell::State::kValue ? 1 : 0;
      try {
        cast.Apply(cells[row], column.type, workspace.arena);
      } catch (const Error& error) {
        workspace.FailRow(batch.routes[row], column.name, error.what());
      }
    }
    workspace.counts[step].values += count;
  });
  if (cast.type.kind != Type::Kind::kUnknown) binder.Rewrite(index, cast.type, cast.Rule());
  Projection::Output& output = binder.Describe(index);
  if (cast.type.kind == Type::Kind::kText) output.width = cast.length;
  if (cast.nullable && (cast.empty_is_null || cast.type.kind == Type::Kind::kJson)) {
    output.rewritten = output.nullable = true;
    output.json_schema.clear();
  }
}

// A copy of the column as it is now.
Binder::Definition CopyOf(ColumnIndex index, Binder& binder) {
  const BoundColumn column = binder.Read(index, "renamed");
  if (std::ranges::any_of(binder.MembersOf(index), &Type::is_logical, &Column::Member::type)) {
    binder.Refuse(
        fmt::format("column {} holds encoded decimals or times, which would lose their types under "
                    "another name. Flatten it first",
                    Quoted(column.name)));
  }
  const Projection::Output& output = binder.projection().columns[index];
  Binder::Definition copy{binder.NewCell(), column.type, {}, binder.RuleOf(index)};
  copy.original = output;
  copy.heritage = binder.HeritageOf(index);
  binder.AddInput(index, copy.formula);
  copy.formula.may_be_absent = output.formula ? output.formula->may_be_absent : !binder.Has(index);
  // Edits inside a column's schema find its members by the column's name.
  if (column.type.kind != Type::Kind::kJson) {
    copy.formula.copy_of = output.formula ? output.formula->copy_of : index;
  }
  if (!output.member_edits.empty()) copy.original->Retype(column.type);
  binder.Add([from = column.cell, to = copy.cell](Batch& batch, Workspace& /*workspace*/) {
    for (const uint32_t row : batch.selection) {
      Cell& cell = batch.at(to, row) = batch.at(from, row);
      if (cell.origin == Cell::Origin::kFilledIn) cell.origin = Cell::Origin::kOwnRow;
    }
  });
  return copy;
}

}  // namespace

MappedColumns::MappedColumns(std::vector<ColumnMapping> columns) : columns_(std::move(columns)) {
  for (const ColumnMapping& column : columns_) {
    sources_.push_back(
        config::Pattern::Exact(column.source, config::Rule::Subject::kColumn, column.where));
  }
}

bool MappedColumns::renames() const { return std::ranges::any_of(columns_, IsRenamed); }

MappedColumns::Places MappedColumns::Find(Binder& binder, bool if_present) const {
  Places places;
  for (const auto& found : binder.Find(sources_, Binder::Purpose::kConvert, if_present)) {
    if (found.empty() && !if_present) binder.Require(sources_[places.size()]);
    places.push_back(found.empty() ? std::nullopt : std::optional(found.front()));
  }
  return places;
}

void MappedColumns::Bind(Places& places, Binder& binder) const {
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] && columns_[i].converts()) BindCast(columns_[i].cast, *places[i], binder);
  }
  if (renames()) Rename(places, binder);
}

// All are read before any is written, so two columns can swap their names.
void MappedColumns::Rename(Places& places, Binder& binder) const {
  const std::vector<ColumnIndex> old_order = binder.RowColumns();
  const std::vector<ColumnIndex> old_key = binder.projection().key;
  std::vector<std::pair<size_t, Binder::Definition>> copies;
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] && IsRenamed(columns_[i])) copies.emplace_back(i, CopyOf(*places[i], binder));
  }
  for (const auto& [i, copy] : copies) binder.Drop(*places[i]);

  std::vector<ColumnIndex> order = old_order;
  std::vector<ColumnIndex> key = old_key;
  for (auto& [i, copy] : copies) {
    const ColumnIndex column = binder.Named(columns_[i].destination);
    if (binder.Has(column) && !binder.projection().columns[column].dropped) {
      binder.Refuse(fmt::format("column {} cannot become {}, which the table has already",
                                Quoted(columns_[i].source), Quoted(columns_[i].destination)));
    }
    binder.Define(column, std::move(copy));
    const auto follow = [&, from = *places[i]](const auto& before, auto& after) {
      const auto place = std::ranges::find(before, from);
      if (place != before.end()) after[place - before.begin()] = column;
    };
    follow(old_order, order);
    follow(old_key, key);
    places[i] = column;
  }
  binder.Arrange(order);
  if (key == old_key) return;
  if (!binder.schema().insert_only) GuardKey(binder, key, UnknownOldRow::kStop);
  binder.RenameKey(key);
}

}  // namespace tailrace::mapping
