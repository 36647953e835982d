#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/names.h"
#include "config/fields.h"
#include "expr/comparison.h"
#include "expr/filter_parser.h"
#include "transform/routing.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

// Ordered so that AND is the least of its terms and OR the greatest. A column that is not known
// then matters only where the others leave the answer open.
enum Verdict : uint8_t { kFalse, kUnknown, kTrue };

struct Test {
  expr::Comparison comparison;
  size_t column;  // Into the step's list.
};

using Alternative = std::vector<Test>;

// Evaluates a filter over the selected rows of one batch.
class Evaluation {
 public:
  Evaluation(Batch& batch, Workspace& workspace, bool keep_mismatches)
      : batch_(batch),
        workspace_(workspace),
        keep_mismatches_(keep_mismatches),
        count_(batch.selection.size()),
        any_(workspace.arena.Make<Verdict>(count_)),
        all_(workspace.arena.Allocate<Verdict>(count_)),
        positions_(workspace.arena.Allocate<uint32_t>(count_)),
        keys_(workspace.arena.Allocate<int64_t>(count_)),
        exact_(workspace.arena.Allocate<std::string_view>(count_)),
        holds_(workspace.arena.AllocatePadded<uint8_t>(count_)) {}

  void Or(const Alternative& tests, const std::vector<RoutingColumn>& columns) {
    std::ranges::fill(all_, kTrue);
    for (const Test& test : tests) And(test.comparison, columns[test.column]);
    for (size_t i = 0; i < count_; ++i) any_[i] = std::max(any_[i], all_[i]);
  }

  void NarrowSelection(const std::vector<RoutingColumn>& columns, StepIndex step) {
    size_t kept = 0;
    for (size_t i = 0; i < count_; ++i) {
      const uint32_t row = batch_.selection[i];
      if (any_[i] == kUnknown) [[unlikely]] {
        const auto unknown = [&](const auto& c) { return !c.Usable(batch_.at(c.cell, row)); };
        std::ranges::find_if(columns, unknown)->Doubt(batch_.routes[row]);
      }
      // Without a branch, since which rows stay cannot be predicted.
      const bool keep = any_[i] != kFalse;
      batch_.routes[row].dropped_by = keep ? kNoStep : step;
      batch_.selection[kept] = row;
      kept += keep ? 1 : 0;
    }
    batch_.selection = batch_.selection.first(kept);
  }

 private:
  void And(const expr::Comparison& comparison, const RoutingColumn& column) {
    const Cell* const cells = batch_.column(column.cell).data();
    const std::span<const uint32_t> rows = batch_.selection;
    const Type type = column.type;
    const bool compares = !comparison.tests_for_null();
    size_t values = 0;
    for (uint32_t i = 0; i < rows.size(); ++i) {
      const Cell& cell = cells[rows[i]];
      if (!column.Usable(cell)) [[unlikely]] {
        all_[i] = std::min(all_[i], kUnknown);
      } else if (cell.state == Cell::State::kValue && compares) [[likely]] {
        try {
          const auto [key, exact] = comparison.Prepare(cell, type, workspace_.arena);
          keys_[values] = key;
          exact_[values] = {exact.data(), exact.size()};
          positions_[values++] = i;
        } catch (const Error& error) {
          Reject(i, column, error);
        }
      } else if ((cell.state == Cell::State::kNull) != comparison.holds_for_null()) {
        all_[i] = kFalse;
      }
    }
    if (values == 0) return;
    comparison.Test(keys_.first(values), exact_.first(values), type, holds_.data());
    const uint8_t* holds = holds_.data();
    Verdict* const all = all_.data();
    for (const uint32_t i : positions_.first(values)) {
      all[i] = std::min(all[i], *holds++ != 0 ? kTrue : kFalse);
    }
  }

  void Reject(uint32_t position, const RoutingColumn& column, const Error& error) {
    if (keep_mismatches_ && dynamic_cast<const expr::TypeMismatch*>(&error) != nullptr) {
      any_[position] = kTrue;
    } else {
      workspace_.FailRow(batch_.routes[batch_.selection[position]], column.name, error.what());
    }
  }

  Batch& batch_;
  Workspace& workspace_;
  bool keep_mismatches_;
  size_t count_;
  std::span<Verdict> any_;
  std::span<Verdict> all_;
  // For the rows that hold a value.
  std::span<uint32_t> positions_;
  std::span<int64_t> keys_;
  std::span<std::string_view> exact_;
  std::span<uint8_t> holds_;
};

class FilterStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("where",
                     config::Each("conditions", [this](const config::Node& n) { AddCondition(n); }),
                     "One condition or a list. A row stays if any of them holds.");
    options.Optional("on_type_mismatch",
                     config::Choice(keep_mismatches_, {{"stop", false}, {"skip", true}}),
                     "`skip` leaves rows unfiltered where a literal is of the wrong type.");
    routing_.Declare(options, /*is_filter=*/true);
  }

  [[nodiscard]] Hides hides() const override { return Hides::kRows; }

  void Bind(Binder& binder) const override {
    const std::vector<ColumnIndex> found = routing_.Find(binder, columns_);
    if (found.empty() || !CheckTypes(binder, found)) return;
    for (const std::string& text : texts_) binder.Rule("filter " + text);
    binder.Add([this, columns = routing_.Read(binder, found, "filters rows"), step = binder.step()](
                   Batch& batch, Workspace& workspace) {
      Evaluation evaluation(batch, workspace, keep_mismatches_);
      for (const Alternative& tests : alternatives_) evaluation.Or(tests, columns);
      evaluation.NarrowSelection(columns, step);
    });
    binder.Filter(found, routing_.unknown_old_row != UnknownOldRow::kStop);
  }

 private:
  void AddCondition(const config::Node& node) {
    const std::string text = node.Text();
    try {
      conditions_.push_back(expr::ParseFilter(text));
    } catch (const expr::SyntaxError& error) {
      // Text from the environment or a file may be a secret.
      throw Error("filter " + error.Explain(text, /*quote=*/!node.is_map()));
    }
    texts_.push_back(text);
    Alternative& tests = alternatives_.emplace_back();
    for (const expr::Term& term : conditions_.back()) {
      const size_t column =
          std::ranges::find(columns_, term.column, &config::Pattern::text) - columns_.begin();
      if (column == columns_.size()) {
        columns_.push_back(
            config::Pattern::Exact(term.column, config::Rule::Subject::kColumn, node));
      }
      tests.push_back({expr::Comparison(term), column});
    }
  }

  // False if the step is to pass the table by.
  bool CheckTypes(Binder& binder, const std::vector<ColumnIndex>& found) const {
    bool applies = true;
    for (const Alternative& tests : alternatives_) {
      for (const Test& test : tests) {
        applies &=
            CheckType(binder, test.comparison, binder.projection().columns[found[test.column]]);
      }
    }
    if (!applies) binder.NeedWholeRow();
    return applies;
  }

  bool CheckType(Binder& binder, const expr::Comparison& comparison,
                 const Projection::Output& column) const {
    if (column.masked && !comparison.tests_for_null()) {
      binder.Refuse(fmt::format("column {} is compared after an earlier step masked it. Filter "
                                "before the mask",
                                Quoted(column.name)),
                    Plan::Problem::Kind::kLeakingOrder);
      return false;
    }
    try {
      comparison.Check(column.type);
      return true;
    } catch (const expr::TypeMismatch& mismatch) {
      if (!keep_mismatches_) {
        binder.Refuse(fmt::format("column {}: {}", Quoted(column.name), mismatch.what()));
      }
      return false;
    }
  }

  std::deque<expr::Conjunction> conditions_;  // A deque, since the tests point into it.
  std::vector<std::string> texts_;
  std::vector<Alternative> alternatives_;
  config::Patterns columns_;
  bool keep_mismatches_ = false;
  RoutingOptions routing_;
};

}  // namespace

const StepKind kFilterStep = {
    "filter",
    "Keeps the rows that meet a condition. A row that starts to meet it is inserted, and one that "
    "ceases to is deleted.",
    MakeStep<FilterStep>};

}  // namespace tailrace
