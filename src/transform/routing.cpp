#include "transform/routing.h"

#include <algorithm>

#include "config/fields.h"
#include "model/value.h"

namespace tailrace {
namespace {

void RequireValues(const RoutingColumn& column, Batch& batch, Workspace& workspace) {
  const std::span<const Cell> cells = batch.column(column.cell);
  for (const uint32_t row : batch.selection) {
    if (!column.Usable(cells[row])) {
      // A delete can go to every shard or subtable, but not to every key.
      column.Doubt(batch.routes[row], /*can_guess=*/false);
    } else if (cells[row].state == Cell::State::kNull) {
      Route& route = batch.routes[row];
      if (route.failure == 0 && !route.undecided) {
        route.null_key = true;
        route.doubted_by = column.step;
      }
      workspace.FailRow(route, column.name, "a step makes it part of the key, but it is NULL");
    }
  }
}

}  // namespace

void RoutingOptions::Declare(config::Options& options, bool is_filter) {
  options.Optional("if_present", config::Flag(if_present),
                   "Skips a table that lacks a named column.");
  DeclarePolicy(options, is_filter);
}

void RoutingOptions::DeclarePolicy(config::Options& options, bool is_filter) {
  std::vector<std::pair<std::string_view, UnknownOldRow>> policies = {
      {"stop", UnknownOldRow::kStop}, {"assume_unchanged", UnknownOldRow::kAssumeUnchanged}};
  if (is_filter) policies.emplace_back("delete", UnknownOldRow::kDelete);
  options.Optional("unknown_old_row", config::Choice(unknown_old_row, policies),
                   "What to do when the old row lacks a value that the step needs.");
}

std::vector<ColumnIndex> RoutingOptions::Find(Binder& binder, const config::Patterns& patterns,
                                              const config::Patterns& except) const {
  const auto found = binder.Find(patterns, Binder::Purpose::kRoute, if_present);
  if (std::ranges::any_of(found, [](const auto& columns) { return columns.empty(); })) return {};
  return binder.Merge(found, except);
}

std::vector<RoutingColumn> RoutingOptions::Read(Binder& binder,
                                                const std::vector<ColumnIndex>& columns,
                                                std::string_view effect) const {
  std::vector<RoutingColumn> read;
  read.reserve(columns.size());
  for (const ColumnIndex column : columns) {
    read.push_back({binder.ReadToRoute(column, effect, unknown_old_row != UnknownOldRow::kStop,
                                       unknown_old_row == UnknownOldRow::kAssumeUnchanged),
                    binder.step(), unknown_old_row});
  }
  return read;
}

void KeepRows(std::span<const expr::Verdict> verdicts, std::span<const RoutingColumn> columns,
              StepIndex step, Batch& batch) {
  size_t kept = 0;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const uint32_t row = batch.selection[i];
    if (verdicts[i] == expr::kUnknown) [[unlikely]] {
      const auto unknown = [&](const auto& c) { return !c.Usable(batch.at(c.cell, row)); };
      std::ranges::find_if(columns, unknown)->Doubt(batch.routes[row]);
    }
    // Without a branch, since which rows stay cannot be predicted.
    const bool keep = verdicts[i] != expr::kFalse;
    batch.routes[row].dropped_by = keep ? kNoStep : step;
    batch.selection[kept] = row;
    kept += keep ? 1 : 0;
  }
  batch.selection = batch.selection.first(kept);
}

void GuardKey(Binder& binder, const std::vector<ColumnIndex>& key, UnknownOldRow policy) {
  const RoutingOptions options{.unknown_old_row = policy};
  binder.Add([columns = options.Read(binder, key, "new key")](Batch& batch, Workspace& workspace) {
    for (const RoutingColumn& column : columns) RequireValues(column, batch, workspace);
  });
  binder.Rule("key");
  binder.PlaceBy(key);
}

std::span<std::string_view> RoutingTexts(const RoutingColumn& column, Batch& batch,
                                         Workspace& workspace, std::span<bool> unknown) {
  const bool json =
      column.type.kind == Type::Kind::kJson || column.type.kind == Type::Kind::kJsonInText;
  const std::string_view null_text = workspace.arena.Copy(json ? "null" : "<nil>");
  const std::span<const Cell> cells = batch.column(column.cell);
  const auto texts = workspace.arena.Allocate<std::string_view>(batch.selection.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    const uint32_t row = batch.selection[i];
    texts[i] = null_text;
    if (!column.Usable(cells[row])) {
      column.Doubt(batch.routes[row]);
      unknown[i] = true;
    } else if (cells[row].state == Cell::State::kValue) {
      try {
        texts[i] = ValueText(cells[row], column.type, workspace.arena);
      } catch (const Error& error) {
        workspace.FailRow(batch.routes[row], column.name, error.what());
      }
    }
  }
  return texts;
}

std::span<std::string_view> JoinTexts(std::span<const std::span<std::string_view>> columns,
                                      std::string_view separator, Arena& arena) {
  const std::span<std::string_view> texts = columns.front();
  for (size_t row = 0; row < texts.size() && columns.size() > 1; ++row) {
    size_t size = 0;
    for (const auto column : columns) size += column[row].size() + separator.size();
    char* const joined = arena.Allocate(size).data();
    char* end = std::ranges::copy(texts[row], joined).out;
    for (const auto column : columns.subspan(1)) {
      end = std::ranges::copy(column[row], std::ranges::copy(separator, end).out).out;
    }
    texts[row] = {joined, end};
  }
  return texts;
}

}  // namespace tailrace
