#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>

#include "base/bytes.h"

// Maps values to integers in a way that keeps their order, though not every difference.

namespace tailrace::expr {

// The last byte of the key of a string that the key does not hold whole.
inline constexpr int64_t kLongString = 8;

[[nodiscard]] inline int64_t NumberKey(double value) {
  const auto bits = std::bit_cast<int64_t>(value + 0.0);  // The sum turns -0 into 0.
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

// Seven bytes of a padded text and then its length, so equal keys mean equal short strings.
[[nodiscard]] inline int64_t StringKey(std::string_view text) {
  const size_t used = std::min<size_t>(text.size(), 7);
  const uint64_t prefix = LoadWord(text.data()) & ((uint64_t{1} << (8 * used)) - 1);
  const uint64_t key = __builtin_bswap64(prefix) | std::min<size_t>(text.size(), kLongString);
  return static_cast<int64_t>(key ^ (uint64_t{1} << 63));
}

}  // namespace tailrace::expr
