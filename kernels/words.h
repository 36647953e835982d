#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// Reads a padded text as the 32-bit hashes do, in little-endian words.
namespace tailrace::kernels {

static_assert(std::endian::native == std::endian::little);

inline uint32_t WordAt(std::string_view text, size_t at) {
  uint32_t word = 0;
  std::memcpy(&word, text.data() + at, sizeof(word));
  return word;
}

// The up to three bytes after the last whole word.
inline uint32_t TailOf(std::string_view text) {
  const size_t count = text.size() % 4;
  return WordAt(text, text.size() - count) & ((1U << (8 * count)) - 1);
}

}  // namespace tailrace::kernels
