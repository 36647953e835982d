#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "config/pattern.h"
#include "kernels/hmac.h"
#include "transform/workspace.h"

namespace tailrace {

// The patterns of one step that lead into the JSON of one column.
struct Paths {
  struct Rule {
    const config::Pattern* pattern;
    const kernels::HmacKey* key = nullptr;
    std::optional<uint32_t> sought;  // Into the plan's list.

    [[nodiscard]] const config::Path& path() const { return *pattern->path(); }

    // `memo` may be null.
    [[nodiscard]] PathMatch Match(std::string_view dotted, NameMap<PathMatch>* memo) const {
      if (!pattern->has_simple_path()) return MatchPattern(dotted, memo);
      if (dotted.size() != path().text.size()) return PathMatch::kNone;
      if (dotted == path().text) return PathMatch::kWhole;
      return EqualIgnoringCase(dotted, path().text) ? PathMatch::kOtherCase : PathMatch::kNone;
    }

    // Whether it names a member that lies inside the one at `dotted`, in any letter case.
    [[nodiscard]] bool LeadsThrough(std::string_view dotted) const {
      const std::string_view text = path().text;
      if (text.size() <= dotted.size() || text[dotted.size()] != '.' || !pattern->plain())
        return false;
      return text.starts_with(dotted) || EqualIgnoringCase(text.substr(0, dotted.size()), dotted);
    }

   private:
    [[nodiscard]] PathMatch MatchPattern(std::string_view dotted, NameMap<PathMatch>* memo) const;
  };

  // What the rules make of one member.
  struct Verdict {
    const Rule* rule = nullptr;  // The first that matches it.
    bool leads_on = false;       // One may match a member inside it.
    bool named = false;          // That one is not a true pattern.
  };

  ColumnIndex column;
  std::string root;  // What the paths call it.
  std::vector<Rule> rules;
  bool keeps = false;   // The step keeps what matches, and drops the rest.
  bool strict = false;  // A value that is not JSON is an error.

  // `match(rule)` says whether a rule matches `dotted`, and is called for each of them.
  template <typename Match>
  [[nodiscard]] Verdict Judge(std::string_view dotted, const Match& match) const {
    Verdict verdict;
    for (const Rule& rule : rules) {
      if (match(rule) && verdict.rule == nullptr) verdict.rule = &rule;
      verdict.named |= rule.LeadsThrough(dotted);
      verdict.leads_on |= verdict.named || !rule.pattern->plain();
    }
    return verdict;
  }
};

}  // namespace tailrace
