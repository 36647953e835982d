#include "config/fields.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class ColumnsStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Optional("include", config::ColumnPatterns(include_), "Keeps only these columns.");
    options.Optional("exclude", config::ColumnPatterns(exclude_), "Drops these columns.");
    options.Optional("if_present", config::Flag(if_present_),
                     "Lets a table lack a column that `exclude` names.");
  }

  void Validate(const config::Options& options) override {
    if (include_.empty() && exclude_.empty()) options.Report("include", "give include or exclude");
  }

  [[nodiscard]] Hides hides() const override { return Hides::kValues; }

  void Bind(Binder& binder) const override {
    for (const ColumnIndex column : binder.FindAll(exclude_, Binder::Purpose::kDrop, if_present_)) {
      binder.Drop(column);
    }
    if (include_.empty()) return;
    for (const ColumnIndex column : binder.AllColumns(include_)) binder.Drop(column);
  }

 private:
  config::Patterns include_;
  config::Patterns exclude_;
  bool if_present_ = false;
};

}  // namespace

const StepKind kColumnsStep = {
    "columns", "Keeps or drops columns. A key column can go only if a `key` step replaces it.",
    MakeStep<ColumnsStep>};

}  // namespace tailrace
