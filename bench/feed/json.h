#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "bench/feed/table.h"

namespace tailrace::bench {

// What `write` makes of each item, with commas between.
std::string Joined(const auto& items, const auto& write, std::string_view comma = ",") {
  std::string out;
  std::string_view separator;
  for (const auto& item : items) {
    out += std::exchange(separator, comma);
    out += write(item);
  }
  return out;
}

// A JSON string. The text must have no control characters, as is true of compact JSON.
inline std::string Quoted(std::string_view text) {
  std::string out = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\') out += '\\';
    out += character;
  }
  return out + '"';
}

inline std::string Members(const Cells& cells, std::string_view colon = ":",
                           std::string_view comma = ",") {
  return Joined(
      cells,
      [&](const Cell& cell) { return Quoted(cell.column->name).append(colon).append(cell.json); },
      comma);
}

inline std::string Object(const Cells& cells) { return '{' + Members(cells) + '}'; }

}  // namespace tailrace::bench
