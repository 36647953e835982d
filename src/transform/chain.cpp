#include "transform/chain.h"

#include <algorithm>

#include "base/fail.h"
#include "config/fields.h"
#include "transform/steps/steps.h"

namespace tailrace {

namespace {

bool AnyMatches(const config::Patterns& patterns, TableNames names) {
  return std::ranges::any_of(patterns, [&](const config::Pattern& pattern) {
    return std::ranges::any_of(names, [&](const TableName& name) { return pattern.Matches(name); });
  });
}

std::string LabelOf(std::string_view name, const config::Node& where) {
  const config::Document& document = where.document();
  const std::string line = document.is_json() ? "" : fmt::format(":{}", where.place().line);
  return fmt::format("{} ({}{})", name, document.path().string(), line);
}

Schema OnlyNames(const Lineage& names) {
  return {.table = names.back(),
          .ancestors = {names.begin(), names.end() - 1},
          .coverage = Schema::Coverage::kNoRow};
}

}  // namespace

struct Chain::Naming {
  struct AtStep {
    size_t names_before = 0;
    std::vector<TableName> all_names;
    bool makes_copy = false;          // The one that is being planned.
    std::vector<std::string> copies;  // Those that it makes of that.
  };

  std::vector<TableName> names;
  std::vector<AtStep> steps;  // With one for the end.
};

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
  Link link{kind, kind->make(), key.place(), LabelOf(kind->name, key)};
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

void Chain::Add(End end, const StepKind& kind, std::unique_ptr<Step> step, std::string_view key,
                const config::Node& where) {
  links_.insert(end == End::kFirst ? links_.begin() : links_.end(),
                {&kind, std::move(step), where.place(), LabelOf(key, where)});
}

const Chain::Link* Chain::Needing(bool Step::Needs::* need) const {
  const auto link = std::ranges::find_if(links_, [&](auto& l) { return l.step->needs().*need; });
  return link == links_.end() ? nullptr : &*link;
}

bool Chain::hides() const {
  return std::ranges::any_of(links_, [](const Link& link) { return link.step->hides().any(); });
}

bool Chain::hides_by_table() const {
  return std::ranges::any_of(links_, [](const Link& link) {
    const Step::Hides hidden = link.step->hides();
    return hidden.tables || (hidden.any() && !link.tables.empty());
  });
}

bool Chain::depends_on_shape() const {
  return std::ranges::any_of(links_,
                             [](const Link& link) { return link.step->depends_on_shape(); });
}

bool Chain::counts_messages() const {
  return std::ranges::any_of(links_, [](const Link& link) { return link.step->counts_messages(); });
}

bool Chain::sets_topic() const {
  return std::ranges::any_of(links_, [](const Link& link) { return link.step->sets_topic(); });
}

// So that moving a `rename` cannot switch a step off.
std::vector<TableName> Chain::WithLaterNames(std::vector<TableName> names, const Link& link) const {
  const auto so_far = static_cast<ptrdiff_t>(names.size());
  for (const Link& later : std::span(links_).subspan(&link - links_.data())) {
    if (later.step->matches_tables()) continue;
    if (auto renaming = later.step->Rename(names)) names.push_back(std::move(renaming->name));
  }
  std::ranges::rotate(names, names.begin() + so_far);
  return names;
}

Chain::Naming Chain::Name(Plan& plan) const {
  const Lineage source_names = plan.schema.lineage();
  Naming naming{source_names};
  std::vector<TableName>& names = naming.names;
  if (plan.schema.label) names.insert(names.begin(), *plan.schema.label);
  std::span<const std::string> copies_to_come = plan.schema.copies;
  for (const Link& link : links_) {
    Naming::AtStep& step = naming.steps.emplace_back(Naming::AtStep{names.size()});
    if ((!link.tables.empty() && !AnyMatches(link.tables, names)) ||
        AnyMatches(link.exclude_tables, source_names)) {
      continue;
    }
    if (link.step->matches_tables()) step.all_names = WithLaterNames(names, link);
    const TableNames seen = link.step->matches_tables() ? step.all_names : names;
    std::optional<Step::Renaming> renaming = link.step->Rename(seen);
    for (Step::Renaming& copy : link.step->Copies(seen)) {
      if (copies_to_come.empty()) {
        step.copies.push_back(copy.name.Qualified());
      } else if (copy.name.Qualified() == copies_to_come.front()) {
        step.makes_copy = true;
        renaming = std::move(copy);
      }
    }
    if (step.makes_copy) copies_to_come = copies_to_come.subspan(1);
    if (!renaming) continue;
    names.push_back(std::move(renaming->name));
    plan.matched_rules.push_back(renaming->rule);
  }
  naming.steps.push_back({names.size()});
  return naming;
}

Plan Chain::Compile(const Schema& schema, Outlet outlet) const {
  Plan plan;
  plan.fingerprint = schema.Fingerprint();
  plan.source_name = schema.table.Qualified();
  for (const std::string& copy : schema.copies) plan.source_name += " as " + copy;
  plan.schema = schema;
  const auto [names, steps] = Name(plan);
  plan.projection.table = names.back();

  std::vector<std::string_view> named_columns;
  for (const Link& link : links_) {
    named_columns.insert(named_columns.end(), link.named_columns.begin(), link.named_columns.end());
  }
  Binder binder(plan, named_columns);
  const Lineage source_names = schema.lineage();
  const auto count = static_cast<StepIndex>(links_.size());
  for (StepIndex index = 0; index < count && plan.dropped_by == kNoStep; ++index) {
    const Link& link = links_[index];
    const bool listed = link.tables.empty() || binder.Selects(link.tables, names);
    if (binder.Selects(link.exclude_tables, source_names) || !listed) continue;
    const size_t before = steps[index].names_before;
    const size_t after = steps[index + 1].names_before;
    binder.Begin({index, link.label, TableNames(names).first(before), steps[index].all_names,
                  &names[after - 1], steps[index].makes_copy});
    std::ranges::copy(steps[index].copies, std::back_inserter(plan.copies));
    const Step::Hides hidden = link.step->HidesOf(binder);
    plan.projection.hides_rows |= hidden.rows;
    plan.projection.hides_values |= hidden.values;
    if (hidden.rows || hidden.values) plan.hiding.push_back(index);
    const size_t effects = plan.effects.size();
    const uint32_t shards = plan.projection.shards;
    link.step->Bind(binder);
    if (plan.effects.size() > effects || plan.projection.shards != shards ||
        plan.dropped_by != kNoStep || after > before) {
      binder.NoteAsApplied();
    }
  }
  binder.Finish(outlet);
  return plan;
}

std::vector<Plan> Chain::CompileWithCopies(const Schema& schema, Outlet outlet) const {
  std::vector<Plan> plans;
  plans.push_back(Compile(schema, outlet));
  for (size_t i = 0; i < plans.size(); ++i) {
    for (size_t copy = 0; copy < plans[i].copies.size(); ++copy) {
      plans.push_back(Compile(plans[i].SchemaOfCopy(copy), outlet));
    }
  }
  return plans;
}

Plan Chain::CompileNames(const Lineage& names) const { return Compile(OnlyNames(names)); }

std::optional<TableName> Chain::AnyOutputName(const Lineage& names) const {
  for (const Plan& plan : CompileWithCopies(OnlyNames(names))) {
    if (plan.dropped_by == kNoStep) return plan.projection.table;
  }
  return std::nullopt;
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
