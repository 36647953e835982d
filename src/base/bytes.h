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
  if (a.empty()) return true;
  const size_t last = a.size() < 8 ? 0 : a.size() - 8;
  const uint64_t tail = LoadWord(a.data() + last) ^ LoadWord(b.data() + last);
  return tail << (64 - 8 * (a.size() - last)) == 0 && (last == 0 || a == b);
}

[[nodiscard]] inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

}  // namespace tailrace
