#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "config/document.h"
#include "tailrace/report.h"

namespace tailrace {

// What one chunk adds to the summary.
struct Tally {
  std::vector<StepCounts> steps;
  uint64_t moves = 0;
  std::set<config::RuleId> matched_rules;
  std::set<std::string> removed_members;
  std::set<std::string> left_out;
  std::set<std::string> warnings;
};

}  // namespace tailrace
