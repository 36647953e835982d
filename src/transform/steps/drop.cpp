#include <algorithm>

#include "transform/scel/step.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class DropStep final : public scel::ScelStep {
 public:
  DropStep() : ScelStep("drop") {}

 private:
  void DeclareOwn(config::Options& /*options*/) override {}
  Traits Prepare() override { return {.hides = {.rows = true}, .routes = true}; }

  Binder::Definition Act(Binder& binder, const std::shared_ptr<const scel::Gate>& gate,
                         const Evaluator::Use& /*use*/) const override {
    binder.Add([gate, step = binder.step()](Batch& batch, Workspace& workspace) {
      const std::span<expr::Verdict> verdicts = gate->Test(batch, workspace);
      std::ranges::transform(verdicts, verdicts.begin(), expr::Not);
      KeepRows(verdicts, gate->columns(), step, batch);
    });
    if (gate->condition() != nullptr) gate->condition()->NoteAsFilter(binder, policy());
    Binder::Definition rule;
    gate->AddTo(rule);
    binder.Rule("drop" + rule.how);
    binder.Filter({}, /*may_guess=*/false);
    binder.NoteAsApplied();
    return {};
  }
};

}  // namespace

const StepKind kDropStep = {
    "drop", "Removes the rows for which a [ScEL](scel.md) condition holds, as `filter` would.",
    MakeStep<DropStep>};

}  // namespace tailrace
