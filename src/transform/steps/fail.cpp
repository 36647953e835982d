#include <algorithm>

#include "model/value.h"
#include "transform/scel/step.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

// The message goes to the log, whatever later steps make of the row.
bool CouldShowHidden(const Plan& plan, StepIndex step, const Evaluator& message) {
  const auto is_error = [](const expr::Input& input) {
    return input.scope == expr::Input::Scope::kError;
  };
  if (message.columns().empty() || std::ranges::all_of(message.expression().inputs, is_error))
    return false;
  // A variable, a header or the key can carry a value past the step that hides it.
  const bool is_carried = std::ranges::any_of(message.expression().inputs, [](const auto& input) {
    return input.scope == expr::Input::Scope::kVariable ||
           input.scope == expr::Input::Scope::kHeaders || input.scope == expr::Input::Scope::kKey;
  });
  return std::ranges::any_of(plan.hiding,
                             [&](StepIndex other) { return is_carried || other >= step; });
}

class FailStep final : public scel::ScelStep {
 public:
  FailStep() : ScelStep("fail") {}

 private:
  void DeclareOwn(config::Options& options) override {
    options.Optional("message", Later(message_node_),
                     "The error's text. If a later step hides anything, one that reads the row is "
                     "given as it is written.");
  }

  Traits Prepare() override {
    if (message_node_) message_ = Parse(*message_node_, expr::ParseScelText);
    return {};
  }

  Binder::Definition Act(Binder& binder, const std::shared_ptr<const scel::Gate>& gate,
                         const Evaluator::Use& use) const override {
    binder.NoteAsApplied();
    std::shared_ptr<const Evaluator> message;
    const auto is_withheld = std::make_shared<bool>(false);
    if (message_ != nullptr) {
      message = std::make_shared<const Evaluator>(*message_, binder, use);
      binder.AtFinish([message, is_withheld, step = binder.step()](const Plan& plan) {
        *is_withheld = CouldShowHidden(plan, step, *message);
      });
    }
    binder.Add([=, cell = binder.NewCell()](Batch& batch, Workspace& workspace) {
      const auto rows = scel::RowsThatPass(gate->Test(batch, workspace), batch, workspace.arena);
      const bool evaluates = message && !*is_withheld;
      if (evaluates && !rows.empty()) {
        message->Write(batch, rows, cell, workspace, gate->Failing(batch, workspace));
        workspace.hmac.Flush();
      }
      for (const uint32_t row : rows) {
        std::string_view text = "the row meets its condition";
        if (message) text = message->expression().text;
        if (evaluates && batch.at(cell, row).state == Cell::State::kValue) {
          text = StringContent(batch.at(cell, row), workspace.arena);
        }
        gate->Fail(batch, row, workspace, text);
      }
    });
    return {};
  }

  std::optional<config::Node> message_node_;
  const expr::Expression* message_ = nullptr;
};

}  // namespace

const StepKind kFailStep = {
    "fail", "Makes a bad message of each row for which a [ScEL](scel.md) condition holds.",
    MakeStep<FailStep>};

}  // namespace tailrace
