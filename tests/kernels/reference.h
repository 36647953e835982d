#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "kernels/predicate.h"
#include "kernels/shard.h"

namespace tailrace::kernels {

inline const uint8_t* Bytes(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

// The kernels as plain loops: what the tests expect, and what the benchmarks must beat.
namespace reference {

inline char* CopySpans(std::span<const std::string_view> spans, char* out) {
  for (const std::string_view span : spans) out = std::ranges::copy(span, out).out;
  return out;
}

inline void CompareKeys(std::span<const int64_t> keys, int64_t literal, uint8_t* out) {
  for (const int64_t key : keys) {
    const uint8_t unequal = key < literal ? kLess : kGreater;
    *out++ = key == literal ? kEqual : unequal;
  }
}

inline void FindKeys(std::span<const int64_t> keys, std::span<const int64_t> sorted_set,
                     uint8_t* out) {
  for (const int64_t key : keys)
    *out++ = std::ranges::binary_search(sorted_set, key) ? kEqual : kLess;
}

inline void FindSubstring(std::span<const std::string_view> texts, std::string_view needle,
                          uint8_t* out) {
  for (const std::string_view text : texts) {
    *out++ = text.find(needle) != std::string_view::npos ? kEqual : kLess;
  }
}

inline uint32_t Murmur2(std::string_view text) {
  constexpr uint32_t kFactor = 0x5bd1e995;
  uint32_t hash = 0x9747b28c ^ static_cast<uint32_t>(text.size());
  for (; text.size() >= 4; text.remove_prefix(4)) {
    uint32_t word = 0;
    std::memcpy(&word, text.data(), 4);
    word *= kFactor;
    hash = (hash * kFactor) ^ ((word ^ (word >> 24)) * kFactor);
  }
  for (size_t i = 0; i < text.size(); ++i) hash ^= uint32_t{Bytes(text)[i]} << (8 * i);
  if (!text.empty()) hash *= kFactor;
  hash = (hash ^ (hash >> 13)) * kFactor;
  return (hash ^ (hash >> 15)) & 0x7fffffff;
}

// A real call, as the kernel is, since that shows on batches of five.
[[gnu::noinline]] inline void ShardTexts(ShardHash hash, std::span<const std::string_view> texts,
                                         uint32_t count, uint32_t* out) {
  for (const std::string_view text : texts) {
    switch (hash) {
      case ShardHash::kXxh3:
        *out++ = static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()) % count);
        break;
      case ShardHash::kCrc32:
        *out++ = static_cast<uint32_t>(crc32_z(0, Bytes(text), text.size())) % count;
        break;
      case ShardHash::kMurmur2:
        *out++ = Murmur2(text) % count;
        break;
    }
  }
}

}  // namespace reference
}  // namespace tailrace::kernels
