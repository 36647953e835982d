#include "transform/router.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/fail.h"
#include "base/names.h"

namespace tailrace {
namespace {

bool SamePlace(const Plan& plan, bool key_decides_place, const Batch& batch, uint32_t old_row) {
  const Route& from = batch.routes[old_row];
  const Route& to = batch.routes[old_row + 1];
  if (from.shard != to.shard || from.every_subtable || !SamePadded(from.subtable, to.subtable)) {
    return false;
  }
  return !key_decides_place || std::ranges::all_of(plan.projection.key, [&](ColumnIndex column) {
    const uint32_t cell = plan.projection.columns[column].cell;
    const Cell& before = batch.at(cell, old_row);
    const Cell& after = batch.at(cell, old_row + 1);
    return !before.known() || !after.known() || SamePadded(before.json(), after.json());
  });
}

std::string SqlName(std::string_view name) {
  const auto simple = [](char c) { return (c >= 'a' && c <= 'z') || IsDigit(c) || c == '_'; };
  if (!name.empty() && !IsDigit(name[0]) && std::ranges::all_of(name, simple)) {
    return std::string(name);
  }
  std::string doubled;
  for (const char c : name) doubled.append(c == '"' ? 2 : 1, c);
  return Quoted(doubled);
}

}  // namespace

Outcome Router::Route(Operation operation, const Plan& plan, Keying keying, const Batch& batch,
                      uint32_t row) const {
  const uint32_t new_row = HasOldRow(operation) ? row + 1 : row;
  Outcome outcome;
  const auto belongs = [&](uint32_t image, bool is_old) {
    const tailrace::Route& route = batch.routes[image];
    const bool unplaced = is_old ? route.undecided : route.guessed;
    if (route.failure != 0 || (unplaced && !route.dropped())) [[unlikely]] {
      Refuse(plan, route, is_old);
    }
    if (route.dropped()) outcome.dropped_by = route.dropped_by;
    return !route.dropped();
  };
  const bool was_here = HasOldRow(operation) && belongs(row, true);
  const bool is_here = HasNewRow(operation) && belongs(new_row, false);
  // An old row that was placed by a guess may be one that a filter hides.
  const bool guessed = was_here && batch.routes[row].guessed;

  if (operation != Operation::kUpdate) {
    if (!was_here && !is_here) return outcome;
    const bool is_delete = operation == Operation::kDelete;
    const bool withhold = is_delete && guessed && !plan.projection.key.empty();
    outcome.Add(withhold ? Rendering::kKeyOnlyDelete : Rendering::kSame, row);
    if (is_delete && keying.writes_tombstones && keying.replaces_tombstones) {
      outcome.Add(Rendering::kTombstone, row);
    }
  } else if (was_here && is_here && SamePlace(plan, keying.key_decides_place, batch, row)) {
    outcome.Add(guessed ? Rendering::kUpdateWithoutOldRow : Rendering::kSame, new_row);
  } else {
    outcome.moved = was_here || is_here;
    if (was_here) outcome.Add(guessed ? Rendering::kKeyOnlyDelete : Rendering::kDelete, row);
    if (was_here && keying.writes_tombstones) outcome.Add(Rendering::kTombstone, row);
    if (is_here) outcome.Add(Rendering::kInsert, new_row);
  }
  return outcome;
}

void Router::Refuse(const Plan& plan, const tailrace::Route& route, bool is_old) const {
  if (route.failure != 0) throw Error(workspace_.failures[route.failure - 1]);
  if (is_old) {
    throw Error(ExplainUnknownOldRow(chain_, plan, {route.doubted_by, route.unknown_column}));
  }
  Fail(
      "{} needs column {}, which the message leaves out as an unchanged TOAST value, and no old "
      "row holds it.\n  Set REPLICA IDENTITY FULL on the table, and old_rows: full for it in "
      "source.tables.",
      chain_.links()[route.doubted_by].label,
      Quoted(plan.projection.columns[route.unknown_column].name));
}

std::string ExplainUnknownOldRow(const Chain& chain, const Plan& plan, Plan::Use use) {
  const TableName& table = plan.schema.table;
  const Chain::Link& link = chain.links()[use.step];
  std::string_view option =
      "If the column never changes, set unknown_old_row: assume_unchanged on the step.";
  if (link.kind->name == "filter") {
    option =
        "Or set unknown_old_row on the step: assume_unchanged if the column never changes, or "
        "delete\n  to send a key-only delete for each update that fails the filter.";
  } else if (link.kind->name == "key") {
    option = "On a key step, unknown_old_row: assume_unchanged can place updates, but not deletes.";
  }
  return fmt::format(
      "{} needs column {} of the old row, which is not known. Going on could leave stale rows.\n"
      "  If the table's old rows are whole, say so in source.tables:\n"
      "    {}: {{old_rows: full}}{}\n"
      "  If they are not, first run this, which cannot repair events already written:\n"
      "    ALTER TABLE {}{} REPLICA IDENTITY FULL;\n"
      "  {}",
      link.label, Quoted(plan.projection.columns[use.column].name), Quoted(table.Qualified()),
      plan.schema.key.empty() ? "    # or {key: [...]}, if the column is part of the key" : "",
      table.space.empty() ? "" : SqlName(table.space) + ".", SqlName(table.name), option);
}

}  // namespace tailrace
