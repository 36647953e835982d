#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/pattern.h"

namespace tailrace {

// What a column was called before a step moved it, and what it was part of. A rule that hides finds
// the column by all of these, so that reshaping a row cannot switch the rule off.
struct Ancestry {
  std::string name;                // The one that it has, or would have, as a column.
  std::vector<std::string> paths;  // Dotted, with no positions.
  bool is_element = false;         // Of an array, whose paths it shares.
  std::shared_ptr<const Ancestry> outer;

  // Whether `test` holds for one of its names, or one of those around it.
  template <typename Test>
  [[nodiscard]] bool Any(const Test& test) const {
    for (const Ancestry* part = this; part != nullptr; part = part->outer.get()) {
      if (test(part->name, part->is_element)) return true;
      for (const std::string& path : part->paths) {
        if (test(path, part->is_element)) return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool AnswersTo(const config::Pattern& pattern) const {
    const config::Path* path = pattern.path();
    return Any([&](const std::string& known, bool of_element) {
      if (path == nullptr) return pattern.Matches(known);
      if (path->each && !of_element) return false;
      return pattern.Matches(known) ||
             (pattern.has_simple_path() ? known == path->text : pattern.MatchesPath(known));
    });
  }
};

}  // namespace tailrace
