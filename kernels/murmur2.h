#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/words.h"

// MurmurHash2 as Kafka's Java client partitions with it. The texts and `out` are padded.
namespace tailrace::kernels::murmur2 {

inline constexpr uint32_t kSeed = 0x9747b28c;
inline constexpr uint32_t kFactor = 0x5bd1e995;
inline constexpr uint32_t kNoSign = 0x7fffffff;

inline uint32_t AllBits(std::string_view text) {
  uint32_t hash = static_cast<uint32_t>(text.size()) ^ kSeed;
  for (size_t at = 0; at + 4 <= text.size(); at += 4) {
    const uint32_t word = WordAt(text, at) * kFactor;
    hash = (hash * kFactor) ^ ((word ^ (word >> 24)) * kFactor);
  }
  hash = (hash ^ TailOf(text)) * (text.size() % 4 == 0 ? 1 : kFactor);
  hash = (hash ^ (hash >> 13)) * kFactor;
  return hash ^ (hash >> 15);
}

inline uint32_t Hash(std::string_view text) { return AllBits(text) & kNoSign; }

// Hash for each text, with one short text in each Highway lane.
void HashInLanes(std::span<const std::string_view> texts, uint32_t* out);

}  // namespace tailrace::kernels::murmur2
