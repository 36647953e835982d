#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/digest.h"

namespace tailrace::kernels {

inline constexpr size_t kHmacHexSize = kSha256HexSize;

// SHA-256's state after each of HMAC's two pad blocks. Saving them halves the work on short texts.
struct HmacKey {
  std::array<uint32_t, 8> inner;
  std::array<uint32_t, 8> outer;
};

using HmacJob = HashJob;

[[nodiscard]] HmacKey MakeHmacKey(std::string_view secret);

// Writes the lower-case hex of HMAC-SHA256 for each job. Texts may have any mix of lengths.
// No `hex` overlaps a text. Safe to call from any thread; the first call also times the engines.
void HmacSha256Hex(const HmacKey& key, std::span<const HmacJob> jobs);

}  // namespace tailrace::kernels
