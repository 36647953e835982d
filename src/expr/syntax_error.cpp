#include "expr/syntax_error.h"

#include <fmt/core.h>

#include <algorithm>

namespace tailrace::expr {

std::string SyntaxError::Explain(std::string_view text, bool quote) const {
  const auto characters =
      std::ranges::count_if(text.substr(0, offset_), [](char c) { return (c & 0xc0) != 0x80; });
  std::string message = fmt::format("syntax error at column {}: {}", characters + 1, what());
  if (!quote) return message;
  std::string line(text);
  std::ranges::replace_if(line, [](char c) { return (c & 0xe0) == 0; }, ' ');
  return fmt::format("{}\n  {}\n  {:>{}}", message, line, "^", characters + 1);
}

}  // namespace tailrace::expr
