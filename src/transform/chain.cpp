#include "transform/chain.h"

#include <algorithm>

#include "base/fail.h"
#include "config/fields.h"
#include "transform/steps/steps.h"

namespace tailrace {

using Hides = Step::Hides;

void Chain::Link::DeclareSelection(config::Options& options) {
  options.Optional("tables", config::TablePatterns(tables),
                   "Limits the step to these tables, by their source name or any that a `rename` "
                   "gives them.");
  options.Optional("exclude_tables", config::TablePatterns(exclude_tables),
                   "Keeps the step off these tables, by their source name.");
}

void Chain::Read(const config::Node& list) {
  if (list.is_null()) return;
  if (!list.is_list()) Fail("expected a list of steps, each starting with a dash");
  const std::vector<config::Node> items = list.Items();
  if (items.size() >= kNoStep) Fail("there are more than {} steps", kNoStep - 1);
  for (const config::Node& item : items) item.Try([&] { ReadLink(item); });
}

void Chain::ReadLink(const config::Node& item) {
  const auto entries = item.is_map() ? item.Entries() : decltype(item.Entries())();
  if (entries.size() != 1) {
    Fail(
        "a step is one name with its options, as in `- mask: {{columns: [email], ...}}`; "
        "indent the options under the name");
  }
  const auto& [key, value] = entries.front();
  std::vector<std::string_view> names(kStepKinds.size());
  std::ranges::transform(kStepKinds, names.begin(), &StepKind::name);
  const auto name = std::ranges::find(names, key.Text());
  if (name == names.end()) config::FailUnknown("step", key.Text(), names);

  const config::Document& document = item.document();
  const StepKind* kind = kStepKinds.at(name - names.begin());
  Link link{kind, kind->make(), key.place(),
            fmt::format("{} ({}:{})", kind->name, document.path().string(), key.place().line)};
  const size_t first_rule = document.rules().size();
  const size_t earlier_mistakes = document.mistakes();
  if (!link.step->ReadWhole(value)) {
    config::Options options;
    link.step->Declare(options);
    link.DeclareSelection(options);
    if (options.Read(value)) link.step->Validate(options);
  }
  for (const config::Rule& rule : std::span(document.rules()).subspan(first_rule)) {
    if (rule.plain && rule.subject == config::Rule::Subject::kColumn) {
      link.named_columns.push_back(rule.text);
    }
  }
  if (document.mistakes() == earlier_mistakes) links_.push_back(std::move(link));
}

bool Chain::hides() const {
  return std::ranges::any_of(
      links_, [](const Link& link) { return link.step->hides() != Hides::kNothing; });
}

bool Chain::hides_by_table() const {
  return std::ranges::any_of(links_, [](const Link& link) {
    const Hides hidden = link.step->hides();
    return hidden == Hides::kTables || (hidden != Hides::kNothing && !link.tables.empty());
  });
}

bool Chain::depends_on_shape() const {
  return std::ranges::any_of(links_,
                             [](const Link& link) { return link.step->depends_on_shape(); });
}

Plan Chain::Compile(const Schema& schema, Outlet outlet) const {
  Plan plan;
  plan.fingerprint = schema.Fingerprint();
  plan.source_name = schema.table.Qualified();
  plan.schema = schema;

  const Lineage source_names = schema.lineage();
  std::vector<TableName> names = source_names;
  if (schema.label) names.insert(names.begin(), *schema.label);
  std::vector<size_t> names_before;
  std::vector<std::string_view> named_columns;
  for (const Link& link : links_) {
    names_before.push_back(names.size());
    named_columns.insert(named_columns.end(), link.named_columns.begin(), link.named_columns.end());
    if (std::optional<Step::Renaming> renaming = link.step->Rename(names)) {
      names.push_back(std::move(renaming->name));
      plan.matched_rules.push_back(renaming->rule);
    }
  }
  names_before.push_back(names.size());
  plan.projection.table = names.back();

  Binder binder(plan, named_columns);
  const auto count = static_cast<StepIndex>(links_.size());
  for (StepIndex index = 0; index < count && plan.dropped_by == kNoStep; ++index) {
    const Link& link = links_[index];
    const bool listed = link.tables.empty() || binder.Selects(link.tables, names);
    if (binder.Selects(link.exclude_tables, source_names) || !listed) continue;
    binder.Begin(index, TableNames(names).first(names_before[index]));
    plan.projection.hides_rows |= link.step->hides() == Hides::kRows;
    plan.projection.hides_values |= link.step->hides() == Hides::kValues;
    if (link.step->hides() > Hides::kTables) plan.hiding.push_back(index);
    const size_t effects = plan.effects.size();
    const uint32_t shards = plan.projection.shards;
    link.step->Bind(binder);
    if (plan.effects.size() > effects || plan.projection.shards != shards ||
        plan.dropped_by != kNoStep || names_before[index + 1] > names_before[index]) {
      plan.applied.push_back(index);
    }
  }
  binder.Finish(outlet);
  return plan;
}

Plan Chain::CompileNames(const Lineage& names) const {
  return Compile({.table = names.back(),
                  .ancestors = {names.begin(), names.end() - 1},
                  .coverage = Schema::Coverage::kNoRow});
}

std::optional<std::string> Chain::LapsedStep(const Lineage& known, const Lineage& seen) const {
  const Plan before = CompileNames(known);
  const Plan after = CompileNames(seen);
  if (after.dropped_by != kNoStep) return std::nullopt;
  if (before.dropped_by != kNoStep) return links_[before.dropped_by].label;
  for (const StepIndex step : before.hiding) {
    if (std::ranges::count(after.hiding, step) == 0) return links_[step].label;
  }
  return std::nullopt;
}

std::optional<TableName> Chain::OutputName(const TableName& table) const {
  const Plan plan = CompileNames({table});
  if (plan.dropped_by != kNoStep) return std::nullopt;
  // Its rows may be in subtables that do not carry its name.
  return plan.projection.table.name.empty() ? table : plan.projection.table;
}

std::string Chain::Describe(const Plan::Problem& problem) const {
  return fmt::format("{}: {}", links_[problem.step].label, problem.cause);
}

std::string Chain::Problems(const Plan& plan) const {
  std::string text;
  for (const Plan::Problem& problem : plan.problems) {
    text += (text.empty() ? "" : "\n  ") + Describe(problem);
  }
  return text;
}

}  // namespace tailrace
