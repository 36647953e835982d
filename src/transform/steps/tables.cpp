#include "config/fields.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class TablesStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Optional("include", config::TablePatterns(include_), "Keeps only these tables.");
    options.Optional("exclude", config::TablePatterns(exclude_), "Drops these tables.");
  }

  void Validate(const config::Options& options) override {
    if (include_.empty() && exclude_.empty()) options.Report("include", "give include or exclude");
  }

  [[nodiscard]] Hides hides() const override { return {.tables = true}; }

  void Bind(Binder& binder) const override {
    const bool included = include_.empty() || binder.Selects(include_, binder.names_so_far());
    if (binder.Selects(exclude_, binder.names_so_far()) || !included) binder.DropTable();
  }

 private:
  config::Patterns include_;
  config::Patterns exclude_;
};

}  // namespace

const StepKind kTablesStep = {"tables",
                              "Drops whole tables. Its lists see only the names given before it.",
                              MakeStep<TablesStep>};

}  // namespace tailrace
