#pragma once

#include <cstdint>
#include <string_view>

namespace tailrace {

// Where a line starts, counting from 0, or the text's size if it has no such line.
[[nodiscard]] inline size_t StartOfLine(std::string_view text, uint32_t line) {
  size_t start = 0;
  for (; line > 0; --line) {
    start = text.find('\n', start) + 1;
    if (start == 0) return text.size();
  }
  return start;
}

}  // namespace tailrace
