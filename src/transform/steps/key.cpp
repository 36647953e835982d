#include "config/fields.h"
#include "transform/routing.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class KeyStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("columns", config::ColumnNames(columns_),
                     "The new key. Listing columns declares them unique and never NULL.");
    routing_.Declare(options);
    options.Optional("never_reused", config::Flag(never_reused_),
                     "Declares that no key passes from one row to another, which a source with "
                     "several partitions needs.");
  }

  void Bind(Binder& binder) const override {
    const std::vector<ColumnIndex> key = routing_.Find(binder, columns_);
    if (key.empty()) return;
    GuardKey(binder, key, routing_.unknown_old_row);
    binder.ReplaceKey(key, never_reused_);
  }

 private:
  config::Patterns columns_;
  RoutingOptions routing_;
  bool never_reused_ = false;
};

}  // namespace

const StepKind kKeyStep = {"key", "Replaces the primary key.", MakeStep<KeyStep>};

}  // namespace tailrace
