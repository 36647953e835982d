#include <algorithm>

#include "config/fields.h"
#include "transform/documents.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class ColumnsStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Optional("include", config::ColumnPatterns(include_),
                     "Keeps only these columns, or members of JSON in them.");
    options.Optional("exclude", config::ColumnPatterns(exclude_),
                     "Drops these columns, or members of JSON in them.");
    options.Optional("if_present", config::Flag(if_present_),
                     "Lets a table lack a column or member that `exclude` names.");
  }

  void Validate(const config::Options& options) override {
    if (include_.empty() && exclude_.empty()) options.Report("include", "give include or exclude");
  }

  [[nodiscard]] Hides hides() const override { return {.values = true}; }

  void Bind(Binder& binder) const override {
    const auto excluded = binder.FindAll(exclude_, Purpose::kDrop, if_present_);
    for (const ColumnIndex column : excluded) binder.Drop(column);
    for (const Paths& paths : binder.FindInside(exclude_, Purpose::kDrop, if_present_, excluded)) {
      DropMembers(binder, paths);
    }
    if (include_.empty()) return;
    const auto included = binder.FindAll(include_, Purpose::kKeep, false);
    const std::vector<Paths> entered = binder.FindInside(include_, Purpose::kKeep, false, included);
    for (const Paths& paths : entered) DropMembers(binder, paths);
    for (const ColumnIndex column : binder.AllColumns(include_)) {
      if (std::ranges::count(entered, column, &Paths::column) == 0) binder.Drop(column);
    }
  }

 private:
  using Purpose = Binder::Purpose;

  config::Patterns include_;
  config::Patterns exclude_;
  bool if_present_ = false;
};

}  // namespace

const StepKind kColumnsStep = {
    "columns", "Keeps or drops columns. A key column can go only if a `key` step replaces it.",
    MakeStep<ColumnsStep>};

}  // namespace tailrace
