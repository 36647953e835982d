#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tailrace {

static_assert(std::endian::native == std::endian::little);

[[nodiscard]] inline uint64_t LoadWord(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

// Equality of padded texts, without a call for the short ones that most columns hold.
[[nodiscard]] inline bool SamePadded(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (a.size() >= 8) return LoadWord(a.data()) == LoadWord(b.data()) && a == b;
  const uint64_t used = (uint64_t{1} << (a.size() * 8)) - 1;
  return a.empty() || ((LoadWord(a.data()) ^ LoadWord(b.data())) & used) == 0;
}

[[nodiscard]] inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

}  // namespace tailrace
