#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tailrace::kernels {

enum class ShardHash : uint8_t {
  kXxh3,     // XXH3_64bits, seed 0.
  kCrc32,    // zlib's unsigned checksum.
  kMurmur2,  // Kafka's Java client's, with the sign bit cleared.
};

// Writes hash(text) % count for each text. `count` is at least 1; the texts and `out` are padded.
void ShardTexts(ShardHash hash, std::span<const std::string_view> texts, uint32_t count,
                uint32_t* out);

}  // namespace tailrace::kernels
