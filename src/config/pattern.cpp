#include "config/pattern.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"

namespace tailrace::config {
namespace {

std::shared_ptr<const RE2> Compile(const std::string& text, bool case_sensitive) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_dot_nl(true);
  options.set_case_sensitive(case_sensitive);
  auto regex = std::make_shared<const RE2>(text, options);
  if (!regex->ok()) {
    Fail("{} is not a valid pattern: {}{}", Quoted(text), regex->error(),
         text.starts_with('*') ? " (any text is .* in a pattern)" : "");
  }
  return regex;
}

}  // namespace

Pattern::Pattern(std::string text, bool plain, Rule::Subject subject, const Node& where)
    : text_(std::move(text)),
      plain_(plain),
      rule_(where.document().AddRule({where.place(), text_, subject, plain})) {
  if (text_.empty()) Fail("the name is empty");
}

Pattern Pattern::Parse(std::string text, Rule::Subject subject, const Node& where) {
  const bool plain = text.find_first_of(R"(\^$*+?()[]{}|)") == std::string::npos;
  const bool ascii = std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; });
  Pattern pattern(std::move(text), plain, subject, where);
  if (!plain || pattern.text_.find('.') != std::string::npos) {
    pattern.regex_ = Compile(pattern.text_, true);
  }
  if (subject == Rule::Subject::kColumn && (pattern.regex_ != nullptr || !ascii)) {
    pattern.regex_ignoring_case_ = Compile(pattern.text_, false);
  }
  return pattern;
}

Pattern Pattern::Exact(std::string name, Rule::Subject subject, const Node& where) {
  return {std::move(name), true, subject, where};
}

bool Pattern::Matches(std::string_view name) const {
  return name == text_ || (regex_ != nullptr && RE2::FullMatch(name, *regex_));
}

bool Pattern::MatchesIgnoringCase(std::string_view name) const {
  return EqualIgnoringCase(name, text_) ||
         (regex_ignoring_case_ != nullptr && RE2::FullMatch(name, *regex_ignoring_case_));
}

}  // namespace tailrace::config
