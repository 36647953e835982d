#include "expr/syntax_error.h"

#include <fmt/core.h>

#include <algorithm>

namespace tailrace::expr {
namespace {

constexpr size_t kBytesShown = 120;  // On each side of the mistake.

bool StartsCharacter(char c) { return (c & 0xc0) != 0x80; }

size_t StartOfCharacter(std::string_view text, size_t offset) {
  while (offset > 0 && offset < text.size() && !StartsCharacter(text[offset])) --offset;
  return std::min(offset, text.size());
}

}  // namespace

std::string SyntaxError::Explain(std::string_view text, bool quote) const {
  const std::string_view before = text.substr(0, offset_);
  std::string message = fmt::format("syntax error at column {}: {}",
                                    std::ranges::count_if(before, StartsCharacter) + 1, what());
  if (!quote) return message;
  const size_t start = StartOfCharacter(text, before.size() - std::min(before.size(), kBytesShown));
  const size_t end = StartOfCharacter(text, before.size() + kBytesShown);
  std::string line = (start > 0 ? "..." : "") + std::string(before.substr(start));
  const auto characters = std::ranges::count_if(line, StartsCharacter);
  line += text.substr(before.size(), std::max(end, before.size()) - before.size());
  if (end < text.size()) line += "...";
  std::ranges::replace_if(line, [](char c) { return (c & 0xe0) == 0; }, ' ');
  return fmt::format("{}\n  {}\n  {:>{}}", message, line, "^", characters + 1);
}

}  // namespace tailrace::expr
