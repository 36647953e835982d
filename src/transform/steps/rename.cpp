#include <ranges>

#include "base/fail.h"
#include "base/names.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class RenameStep final : public Step {
 public:
  bool ReadWhole(const config::Node& node) override {
    if (!node.is_map()) Fail("expected a map of old names to new, as in {{public.orders: sales}}");
    for (const auto& entry : node.Entries()) {
      entry.second.Try([&] { Add(entry.first, entry.second); });
    }
    return true;
  }

  // The latest name wins over earlier ones, and a qualified name over a bare one.
  [[nodiscard]] std::optional<Renaming> Rename(TableNames names) const override {
    for (const TableName& name : std::views::reverse(names)) {
      auto rule = rules_.find(name.Qualified());
      if (rule == rules_.end()) rule = rules_.find(name.name);
      if (rule == rules_.end()) continue;
      Renaming renaming = rule->second;
      if (renaming.name.space.empty()) renaming.name.space = names.back().space;
      return renaming;
    }
    return std::nullopt;
  }

  void Bind(Binder& /*binder*/) const override {}

 private:
  void Add(const config::Node& from, const config::Node& to) {
    const auto old_name = config::Pattern::Exact(from.Text(), config::Rule::Subject::kTable, from);
    const TableName new_name = TableName::Parse(to.Text());
    if (new_name.name.empty()) Fail("the new name is empty");
    rules_.emplace(old_name.text(), Renaming{new_name, old_name.rule()});
  }

  NameMap<Renaming> rules_;
};

}  // namespace

const StepKind kRenameStep = {
    "rename",
    "Renames tables wherever the format names them. Its value is a map of exact old names to new "
    "ones. A bare new name keeps the schema.",
    MakeStep<RenameStep>};

}  // namespace tailrace
