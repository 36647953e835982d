#include "kernels/digest.h"

#include <gtest/gtest.h>
#include <openssl/evp.h>

#include <array>
#include <string>
#include <vector>

#include "kernels/hash_blocks.h"
#include "kernels/md5.h"
#include "tests/kernels/inputs.h"
#include "tests/kernels/targets.h"

namespace tailrace::kernels {
namespace {

struct Engine {
  const char* name;
  void (*run)(std::span<const HashJob>);
  const EVP_MD* (*reference)();
};

class Digest : public testing::TestWithParam<Engine> {
 protected:
  // A byte on each side shows a write out of bounds.
  static std::string Fenced(std::string_view text) {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    EVP_Digest(text.data(), text.size(), digest.data(), &size, GetParam().reference(), nullptr);
    std::string hex = "#";
    for (const uint8_t byte : std::span(digest).first(size)) {
      hex += {kDigits[byte / 16], kDigits[byte % 16]};
    }
    return hex + '#';
  }

  static void ExpectOpenSslResult(const PaddedTexts& texts) {
    std::vector<std::string> expected;
    for (const std::string_view text : texts.Views()) expected.push_back(Fenced(text));
    ForEachTarget([&] {
      std::vector<std::string> hexes(expected.size(), std::string(Fenced("").size(), '#'));
      std::vector<HashJob> jobs;
      for (const std::string_view text : texts.Views()) {
        jobs.push_back({.text = text, .hex = &hexes[jobs.size()][1]});
      }
      GetParam().run(jobs);
      ASSERT_EQ(hexes, expected);
    });
  }
};

TEST_P(Digest, HashesEveryLength) {
  Random random;
  ExpectOpenSslResult(TextsOfEveryLength(random, 330));
}

TEST_P(Digest, HashesAnyNumberOfMixedTexts) {
  Random random;
  for (const size_t longest : {40, 300, 3000}) {
    for (size_t count = 0; count <= 2 * kHashGroupSize + 1; ++count) {
      ExpectOpenSslResult(RandomTexts(random, count, 0, longest));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Digest,
                         testing::Values(Engine{"md5", Md5Hex, EVP_md5},
                                         Engine{"md5_lanes", Md5InLanes, EVP_md5},
                                         Engine{"sha256", Sha256Hex, EVP_sha256}),
                         [](const auto& engine) { return std::string(engine.param.name); });

}  // namespace
}  // namespace tailrace::kernels
