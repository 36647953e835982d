#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "expr/predicate.h"
#include "transform/binder.h"

// What the steps that decide where a row belongs have in common.

namespace tailrace {

enum class UnknownOldRow : uint8_t { kStop, kAssumeUnchanged, kDelete };

// A column that a step routes by, with the step's policy for a value that is not known.
struct RoutingColumn : BoundColumn {
  StepIndex step;
  UnknownOldRow policy;

  [[nodiscard]] bool Usable(const Cell& value) const {
    return value.known() &&
           (value.origin != Cell::Origin::kAssumed || policy == UnknownOldRow::kAssumeUnchanged);
  }

  // Notes that the row's place depends on this column, which is not usable.
  void Doubt(Route& route, bool can_guess = true) const {
    route.guessed = true;
    if (route.undecided) return;
    route.undecided = policy == UnknownOldRow::kStop || !can_guess;
    route.doubted_by = step;
    route.unknown_column = index;
  }
};

struct RoutingOptions {
  bool if_present = false;
  UnknownOldRow unknown_old_row = UnknownOldRow::kStop;

  void Declare(config::Options& options, bool is_filter = false);
  void DeclarePolicy(config::Options& options, bool is_filter);

  // The columns in the order of their patterns; none if the step does not apply to the table.
  [[nodiscard]] std::vector<ColumnIndex> Find(Binder& binder, const config::Patterns& patterns,
                                              const config::Patterns& except = {}) const;
  [[nodiscard]] std::vector<RoutingColumn> Read(Binder& binder,
                                                const std::vector<ColumnIndex>& columns,
                                                std::string_view effect) const;
};

// Keeps the selected rows whose verdict is not false. For an unknown one, the first of the columns
// that it lacks is in doubt.
void KeepRows(std::span<const expr::Verdict> verdicts, std::span<const RoutingColumn> columns,
              StepIndex step, Batch& batch);

// Has rows placed by these columns, which a step has made their key or has written. A row that has
// no value in one of them stops the run.
void GuardKey(Binder& binder, const std::vector<ColumnIndex>& key, UnknownOldRow policy);

// Decodes the text of each selected row's cell. NULL has Data Transfer's text, which serves only
// for shard numbers and subtable names. A row with no usable value is doubted and marked in
// `unknown`.
[[nodiscard]] std::span<std::string_view> RoutingTexts(const RoutingColumn& column, Batch& batch,
                                                       Workspace& workspace,
                                                       std::span<bool> unknown);

// For each row, its texts in all the columns with the separator between them.
[[nodiscard]] std::span<std::string_view> JoinTexts(
    std::span<const std::span<std::string_view>> columns, std::string_view separator, Arena& arena);

}  // namespace tailrace
