#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace tailrace::kernels {

inline constexpr size_t kMd5HexSize = 32;
inline constexpr size_t kSha256HexSize = 64;

struct HashJob {
  std::string_view text;  // Padded.
  char* hex;              // Receives exactly as many bytes as the hash has digits.
};

// Each writes the lower-case hex of the hash for each job. Texts may have any mix of lengths, and
// no `hex` overlaps one. Safe to call from any thread.
void Md5Hex(std::span<const HashJob> jobs);
void Sha256Hex(std::span<const HashJob> jobs);

}  // namespace tailrace::kernels
