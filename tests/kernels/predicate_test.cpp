#include "kernels/predicate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tests/kernels/inputs.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/targets.h"

namespace tailrace::kernels {
namespace {

// Some differ in one half only, since narrow targets compare 64 bits by halves.
constexpr auto kEdges =
    std::to_array<int64_t>({INT64_MIN, INT64_MIN + 1, -0x100000000, INT32_MIN, -1, 0, 1, INT32_MAX,
                            0x80000000, 0x100000000, 0x100000001, INT64_MAX - 1, INT64_MAX});

template <class Predicate, class Inputs, class Operand>
void ExpectSame(Predicate kernel, Predicate plain, Inputs inputs, const Operand& operand) {
  std::vector<uint8_t> expected(inputs.size());
  plain(inputs, operand, expected.data());
  ForEachTarget([&] {
    Padded<uint8_t> out(inputs.size());
    kernel(inputs, operand, out.Data());
    ASSERT_EQ(out.Values(), expected);
  });
}

void ExpectSameSearch(const PaddedTexts& texts, std::string_view needle) {
  const std::vector<char> unpadded(needle.begin(), needle.end());
  ExpectSame(FindSubstring, reference::FindSubstring, texts.Views(),
             std::string_view(unpadded.data(), unpadded.size()));
}

Padded<int64_t> EdgeKeys(Random& random, size_t count) {
  Padded<int64_t> keys(count);
  for (int64_t& key : keys.Span()) key = kEdges[random.Next() % kEdges.size()];
  return keys;
}

TEST(CompareKeys, OrdersAnyNumberOfKeys) {
  Random random;
  for (size_t count = 0; count <= 70; ++count) {
    for (const int64_t literal : kEdges) {
      ExpectSame(CompareKeys, reference::CompareKeys, EdgeKeys(random, count).Span(), literal);
    }
  }
}

TEST(FindKeys, TakesAnyNumberOfKeys) {
  Random random;
  for (size_t count = 0; count <= 140; ++count) {
    for (const size_t set_size : {0, 1, 5, 200}) {
      std::vector<int64_t> set = EdgeKeys(random, set_size).Values();
      // A long set would hold every edge, so one is left out.
      std::ranges::replace(set, kEdges[count % kEdges.size()], int64_t{7});
      std::ranges::sort(set);
      ExpectSame(FindKeys, reference::FindKeys, EdgeKeys(random, count).Span(), set);
    }
  }
}

void ExpectMembersAndGaps(size_t set_size) {
  std::vector<int64_t> set(set_size);
  Padded<int64_t> keys(2 * set_size + 1);
  const int64_t lowest = -static_cast<int64_t>(set_size);
  for (size_t i = 0; i < keys.Span().size(); ++i) keys.Span()[i] = lowest + static_cast<int64_t>(i);
  for (size_t i = 0; i < set_size; ++i) set[i] = keys.Span()[2 * i + 1];
  ExpectSame(FindKeys, reference::FindKeys, keys.Span(), set);
}

TEST(FindKeys, FindsEachMemberAndNoGap) {
  for (size_t set_size = 0; set_size <= 130; ++set_size) ExpectMembersAndGaps(set_size);
  ExpectMembersAndGaps(10000);
}

TEST(FindSubstring, FindsTheNeedleAtEveryPlace) {
  for (const std::string_view needle :
       {"x", "xy", "\xff\x80z", "a needle of more than thirty-two bytes"}) {
    PaddedTexts texts;
    for (size_t before = 0; before <= 140; ++before) {
      const std::string text = std::string(before, '.').append(needle);
      texts.Add(text);
      texts.Add(text + ".");
      // The padding completes this one, and must not count.
      texts.Add(text.substr(0, text.size() - 1), needle.back());
    }
    ExpectSameSearch(texts, needle);
  }
}

TEST(FindSubstring, AgreesOnTextsFullOfNearMatches) {
  Random random;
  PaddedTexts texts;
  for (size_t size = 0; size <= 300; ++size) texts.Add(random.Text(size, "ab"), 'a');
  for (size_t size = 0; size <= 20; ++size) ExpectSameSearch(texts, random.Text(size, "ab"));
  ExpectSameSearch(texts, texts.Views()[200]);
  ExpectSameSearch(PaddedTexts(), "a");
}

// A quadratic search would compare over 10^11 bytes on each target, and time out.
TEST(FindSubstring, IsLinearOnRepetitiveText) {
  const std::string run(500'000, 'a');
  const std::string needle = run + "b" + run;
  PaddedTexts texts;
  texts.Add(std::string(2'000'000, 'a'));
  texts.Add(std::string(1'000'000, 'a') + needle);
  ForEachTarget([&] {
    Padded<uint8_t> out(2);
    FindSubstring(texts.Views(), needle, out.Data());
    EXPECT_EQ(out.Values(), (std::vector{kLess, kEqual}));
  });
}

}  // namespace
}  // namespace tailrace::kernels
