#include "kernels/copy.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/kernels/inputs.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/targets.h"

namespace tailrace::kernels {
namespace {

void ExpectCopied(std::span<const std::string_view> spans) {
  size_t size = 0;
  for (const std::string_view span : spans) size += span.size();
  std::vector<char> expected(size);
  reference::CopySpans(spans, expected.data());
  ForEachTarget([&] {
    Padded<char> out(size);
    ASSERT_EQ(CopySpans(spans, out.Data()) - out.Data(), size);
    ASSERT_EQ(out.Values(), expected);
  });
}

TEST(CopySpans, CopiesOneSpanOfEveryLength) {
  Random random;
  const PaddedTexts spans = TextsOfEveryLength(random, 1200);
  for (const std::string_view& span : spans.Views()) ExpectCopied({&span, 1});
}

TEST(CopySpans, JoinsSpans) {
  Random random;
  for (const size_t longest : {0, 3, 70, 400, 5000}) {
    for (size_t count = 0; count <= 20; ++count) {
      ExpectCopied(RandomTexts(random, count, 0, longest).Views());
    }
  }
}

}  // namespace
}  // namespace tailrace::kernels
