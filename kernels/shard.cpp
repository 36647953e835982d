// Only murmur2 runs in lanes. CRC-32 would need gathers, which are slower than plain loads. XXH3
// has a formula for each range of lengths, so its lanes would seldom fill and would save little.

#include "kernels/shard.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zlib.h>

#include <array>

#include "kernels/modulus.h"
#include "kernels/murmur2.h"
#include "kernels/words.h"

namespace tailrace::kernels {
namespace {

// Fewer texts do not repay laying them out for the lanes.
constexpr size_t kFewestForLanes = 24;

// zlib takes a byte at a time up to about this size, and several words at a time beyond it.
constexpr size_t kLongestWordCrc = 64;

// kCrcTables[n][byte] is what `byte` adds to the checksum when n more bytes follow it.
constexpr auto kCrcTables = [] {
  constexpr uint32_t kPolynomial = 0xedb88320;
  std::array<std::array<uint32_t, 256>, 4> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kPolynomial);
      table[byte] = crc;
    }
  }
  return tables;
}();

uint32_t CrcOfWord(uint32_t word) {
  return kCrcTables[3][word & 0xff] ^ kCrcTables[2][(word >> 8) & 0xff] ^
         kCrcTables[1][(word >> 16) & 0xff] ^ kCrcTables[0][word >> 24];
}

uint32_t Crc32(std::string_view text) {
  if (text.size() > kLongestWordCrc) {
    return static_cast<uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
  }
  uint32_t crc = UINT32_MAX;
  for (size_t at = 0; at + 4 <= text.size(); at += 4) crc = CrcOfWord(crc ^ WordAt(text, at));
  // Leading zeros add nothing, so the tail goes in as the end of one more word, without a branch.
  const uint64_t shifted = uint64_t{crc ^ TailOf(text)} << (32 - 8 * (text.size() % 4));
  return ~(CrcOfWord(static_cast<uint32_t>(shifted)) ^ static_cast<uint32_t>(shifted >> 32));
}

uint64_t Xxh3(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

template <auto kHash>
[[gnu::flatten]] void ShardEach(std::span<const std::string_view> texts, Modulus modulus,
                                uint32_t* out) {
  for (const std::string_view text : texts) *out++ = modulus.Reduce(kHash(text));
}

void ShardByMurmur2(std::span<const std::string_view> texts, Modulus modulus, uint32_t* out) {
  if (texts.size() < kFewestForLanes) {
    ShardEach<murmur2::Hash>(texts, modulus, out);
    return;
  }
  murmur2::HashInLanes(texts, out);
  for (uint32_t& hash : std::span(out, texts.size())) hash = modulus.Reduce(hash);
}

}  // namespace

void ShardTexts(ShardHash hash, std::span<const std::string_view> texts, uint32_t count,
                uint32_t* out) {
  const Modulus modulus(count);
  switch (hash) {
    case ShardHash::kXxh3:
      ShardEach<Xxh3>(texts, modulus, out);
      break;
    case ShardHash::kCrc32:
      ShardEach<Crc32>(texts, modulus, out);
      break;
    case ShardHash::kMurmur2:
      ShardByMurmur2(texts, modulus, out);
      break;
  }
}

}  // namespace tailrace::kernels
