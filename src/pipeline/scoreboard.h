#pragma once

#include <mutex>

#include "base/stop_signal.h"
#include "config/document.h"
#include "pipeline/tally.h"
#include "tailrace/report.h"
#include "transform/chain.h"

namespace tailrace {

// The counts of a run, over all of its restarts. Any thread may read them while it runs.
class Scoreboard {
 public:
  Scoreboard(const config::Document& document, const Chain& chain);

  // Returns the warnings that are new.
  std::vector<std::string> Add(const Tally& tally);
  void Add(const Progress& progress);
  void CountDeadLetter();
  void CountSkipped();
  void Expect(std::optional<uint64_t> bytes);

  [[nodiscard]] Progress totals() const;
  [[nodiscard]] Summary Summarise() const;

 private:
  const config::Document& document_;
  Clock::time_point start_ = Clock::now();
  mutable std::mutex mutex_;
  Summary summary_;
  std::set<config::RuleId> matched_rules_;
  std::set<std::string> removed_members_;
  std::set<std::string> left_out_;
  std::set<std::string> warnings_;
};

}  // namespace tailrace
