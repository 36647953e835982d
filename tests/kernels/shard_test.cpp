#include "kernels/shard.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "kernels/modulus.h"
#include "tests/kernels/inputs.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/targets.h"

namespace tailrace::kernels {
namespace {

constexpr auto kCounts =
    std::to_array<uint32_t>({1, 2, 3, 64, 1000, 0x7fffffff, 0x80000000, 0x80000001, UINT32_MAX});

std::vector<uint32_t> Shards(ShardHash hash, const PaddedTexts& texts, uint32_t count) {
  Padded<uint32_t> out(texts.Views().size());
  ShardTexts(hash, texts.Views(), count, out.Data());
  return out.Values();
}

void ExpectPlainResult(const PaddedTexts& texts, uint32_t count = UINT32_MAX) {
  for (const ShardHash hash : {ShardHash::kXxh3, ShardHash::kCrc32, ShardHash::kMurmur2}) {
    std::vector<uint32_t> expected(texts.Views().size());
    reference::ShardTexts(hash, texts.Views(), count, expected.data());
    ForEachTarget([&] {
      ASSERT_EQ(Shards(hash, texts, count), expected) << "hash " << static_cast<int>(hash);
    });
  }
}

uint32_t HashOf(ShardHash hash, std::string_view text) {
  PaddedTexts texts;
  texts.Add(text);
  return Shards(hash, texts, UINT32_MAX)[0];
}

TEST(ShardTexts, GivesThePublishedHashes) {
  EXPECT_EQ(HashOf(ShardHash::kXxh3, ""), 0x2d06800538d394c2 % UINT32_MAX);
  EXPECT_EQ(HashOf(ShardHash::kCrc32, "123456789"), 0xcbf43926);
  // Kafka's Java client gives these signed numbers.
  EXPECT_EQ(HashOf(ShardHash::kMurmur2, "21"), -973932308 & INT32_MAX);
  EXPECT_EQ(HashOf(ShardHash::kMurmur2, "abc"), 479470107);
  EXPECT_EQ(HashOf(ShardHash::kMurmur2, "foobar"), -790332482 & INT32_MAX);
  EXPECT_EQ(HashOf(ShardHash::kMurmur2, "a-little-bit-long-string"), -985981536 & INT32_MAX);
}

TEST(ShardTexts, HashesEveryLength) {
  Random random;
  for (size_t size = 0; size <= 70; ++size) ExpectPlainResult(RandomTexts(random, 33, size, size));
  ExpectPlainResult(TextsOfEveryLength(random, 1100));
}

TEST(ShardTexts, HashesAnyNumberOfMixedTexts) {
  Random random;
  for (const size_t longest : {20, 49}) {
    for (size_t size = 0; size <= 150; ++size)
      ExpectPlainResult(RandomTexts(random, size, 0, longest));
  }
}

TEST(ShardTexts, TakesAnyCount) {
  Random random;
  for (const uint32_t count : kCounts) ExpectPlainResult(RandomTexts(random, 67, 0, 20), count);
}

TEST(Modulus, IsExactAroundMultiplesOfTheDivisor) {
  Random random;
  for (const uint32_t divisor : kCounts) {
    const Modulus modulus(divisor);
    for (const uint64_t near : {uint64_t{0}, uint64_t{UINT32_MAX}, random.Next(), UINT64_MAX}) {
      const uint64_t multiple = near - near % divisor;
      for (const uint64_t value : {near, multiple - 1, multiple, multiple + 1}) {
        EXPECT_EQ(modulus.Reduce(value), value % divisor) << value << " % " << divisor;
      }
    }
  }
}

}  // namespace
}  // namespace tailrace::kernels
