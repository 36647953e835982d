#include "model/number.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>
#include <string>

#include "model/instant.h"
#include "tests/kernels/inputs.h"

namespace tailrace {
namespace {

using kernels::Random;

TEST(Number, TheShortPathRoundsAsTheCLibraryDoes) {
  Random random;
  for (int i = 0; i < 50'000; ++i) {
    std::string numeral = (i % 5 == 0 ? "-" : "") + random.Text(random.Between(1, 8), "0123456789");
    if (i % 2 == 0) numeral += "." + random.Text(random.Between(1, 6), "0123456789");
    if (i % 7 == 0) numeral += "e" + random.Text(1, "0123456789");
    kernels::PaddedTexts texts;
    texts.Add(numeral, i % 3 == 0 ? '7' : '.');
    ASSERT_EQ(PaddedToDouble(texts.Views()[0]), std::strtod(numeral.c_str(), nullptr)) << numeral;
  }
}

// One of the many ways to write `thousandths` / 1000.
std::string Spell(int64_t thousandths, Random& random) {
  std::string digits = fmt::format("{:06}", std::abs(thousandths));
  const size_t point = random.Between(1, 6);
  if (point < 6) digits.insert(point, ".") += std::string(random.Between(0, 2), '0');
  return fmt::format("{}{}e{}", thousandths < 0 ? "-" : "", digits, 3 - static_cast<int>(point));
}

TEST(Number, ComparesByValueHoweverItIsSpelt) {
  Random random;
  for (int i = 0; i < 20'000; ++i) {
    const int64_t scale = i % 2 == 0 ? 1 : 1000;
    const int64_t a = (static_cast<int64_t>(random.Between(0, 240)) - 120) * scale;
    const int64_t b = i % 3 == 0 ? a : static_cast<int64_t>(random.Between(0, 240)) - 120;
    const std::string left = Spell(a, random);
    const std::string right = Spell(b, random);
    ASSERT_TRUE(CompareNumerals(left, right) == (a <=> b)) << left << " and " << right;
  }
}

TEST(Instant, AgreesWithTheCLibraryOverTheWholeCalendar) {
  Random random;
  Arena arena;
  for (int i = 0; i < 20'000; ++i) {
    constexpr int64_t kYearOne = -62'135'596'800;
    const size_t span = i % 10 == 0 ? 9'000'000'000'000 : 315'537'897'599;
    const std::time_t seconds = kYearOne + static_cast<int64_t>(random.Between(0, span));
    std::tm time{};
    gmtime_r(&seconds, &time);
    const std::string expected =
        fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", time.tm_year + 1900, time.tm_mon + 1,
                    time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec);
    std::string_view text = TimestampText({seconds}, arena);
    ASSERT_EQ(text, expected);
    if (time.tm_year + 1900 > 9999) continue;
    ASSERT_EQ(Instant::Consume(text).value_or(Instant()).seconds, seconds);
  }
}

}  // namespace
}  // namespace tailrace
