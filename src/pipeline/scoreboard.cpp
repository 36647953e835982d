#include "pipeline/scoreboard.h"

#include <fmt/core.h>

#include "base/names.h"

namespace tailrace {

Scoreboard::Scoreboard(const config::Document& document, const Chain& chain) : document_(document) {
  for (const Chain::Link& link : chain.links()) {
    summary_.steps.push_back({std::string(link.kind->name), link.place.line});
  }
}

std::vector<std::string> Scoreboard::Add(const Tally& tally) {
  const std::scoped_lock lock(mutex_);
  summary_.moves += tally.moves;
  matched_rules_.insert(tally.matched_rules.begin(), tally.matched_rules.end());
  removed_members_.insert(tally.removed_members.begin(), tally.removed_members.end());
  left_out_.insert(tally.left_out.begin(), tally.left_out.end());
  for (size_t step = 0; step < tally.steps.size(); ++step) {
    StepCounts& counts = summary_.steps[step].counts;
    counts.events += tally.steps[step].events;
    counts.dropped += tally.steps[step].dropped;
    counts.values += tally.steps[step].values;
  }
  std::vector<std::string> fresh;
  for (const std::string& warning : tally.warnings) {
    if (warnings_.insert(warning).second) fresh.push_back(warning);
  }
  return fresh;
}

void Scoreboard::Add(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  Progress& totals = summary_.totals;
  totals.events_in += progress.events_in;
  totals.events_out += progress.events_out;
  totals.bytes_in += progress.bytes_in;
  totals.bytes_out += progress.bytes_out;
}

void Scoreboard::CountDeadLetter() {
  const std::scoped_lock lock(mutex_);
  ++summary_.dead_letters;
}

void Scoreboard::CountSkipped() {
  const std::scoped_lock lock(mutex_);
  ++summary_.skipped;
}

void Scoreboard::Expect(std::optional<uint64_t> bytes) {
  const std::scoped_lock lock(mutex_);
  summary_.totals.bytes_total = bytes;
}

Progress Scoreboard::totals() const {
  const std::scoped_lock lock(mutex_);
  Progress totals = summary_.totals;
  totals.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  return totals;
}

Summary Scoreboard::Summarise() const {
  const Progress so_far = totals();
  const std::scoped_lock lock(mutex_);
  Summary summary = summary_;
  summary.totals = so_far;
  summary.removed_members.assign(removed_members_.begin(), removed_members_.end());
  summary.warnings.assign(warnings_.begin(), warnings_.end());
  summary.left_out.assign(left_out_.begin(), left_out_.end());
  for (config::RuleId id = 0; id < document_.rules().size(); ++id) {
    if (matched_rules_.contains(id)) continue;
    const config::Rule& rule = document_.rules()[id];
    summary.unmatched_rules.push_back(
        fmt::format("{}: {} matched no {}", document_.Describe(rule.place), Quoted(rule.text),
                    rule.subject == config::Rule::Subject::kTable ? "table" : "column"));
  }
  return summary;
}

}  // namespace tailrace
