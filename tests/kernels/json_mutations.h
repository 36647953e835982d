#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tests/kernels/inputs.h"

namespace tailrace::kernels {

// Changes a line of JSON in one place. The result is often valid, and otherwise nearly so.
inline std::string Mutate(std::string line, Random& random) {
  static constexpr auto kPieces = std::to_array<std::string_view>(
      {"\"",
       "\\",
       "\\\"",
       "\\\\",
       "\\u0041",
       "\\u00",
       "\\x",
       "\\n",
       ",",
       ":",
       "{",
       "}",
       "[",
       "]",
       "{}",
       "[1,2]",
       "null",
       "true",
       "false",
       "0",
       "00",
       "7",
       "-",
       "+",
       ".",
       ".5",
       "e",
       "E+2",
       " ",
       "\t",
       "\r",
       "\x01",
       "\x1f",
       "\x7f",
       "é",
       "🌊",
       "\xff",
       "\xc3",
       "\xc0\xaf",
       "\xed\xa0\x80",
       "a",
       "\"x\"",
       "\"a\":1,",
       "123456789012345678",
       "a run of text that is longer than one vector of the narrow kind"});
  const std::string_view piece = kPieces[random.Between(0, kPieces.size() - 1)];
  size_t at = random.Between(0, line.size() - 1);
  switch (random.Between(0, 4)) {
    case 0:
      return line.insert(at, piece);
    case 1:
      return line.replace(at, 1, piece);
    case 2:
      return line.erase(at, random.Between(1, 3));
    default:
      // Most faults that matter are in values.
      at = line.find("\":", at);
      if (at == std::string::npos) return line;
      at += 2;
      const size_t size = line.find_first_of(",}", at) - at;
      return random.Between(0, 1) == 0 ? line.replace(at, size, piece) : line.insert(at, piece);
  }
}

}  // namespace tailrace::kernels
