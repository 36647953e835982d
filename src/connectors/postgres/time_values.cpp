#include "connectors/postgres/time_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/bytes.h"
#include "connectors/postgres/lsn.h"
#include "model/instant.h"

namespace tailrace::postgres {
namespace {

constexpr int64_t kMicrosInSecond = 1'000'000;
constexpr int64_t kMicrosInDay = Instant::kSecondsInDay * kMicrosInSecond;
constexpr int64_t kMicrosInMonth = kMicrosInDay * 1461 / 48;

// Takes digits, and a fraction as millionths.
struct Amount {
  int64_t whole = 0;
  int64_t millionths = 0;

  explicit Amount(std::string_view& text) {
    const auto take_digit = [&] {
      const int digit = text.front() - '0';
      text.remove_prefix(1);
      return digit;
    };
    const auto has_digit = [&] { return !text.empty() && IsDigit(text.front()); };
    while (has_digit()) whole = whole * 10 + take_digit();
    if (!text.starts_with('.')) return;
    text.remove_prefix(1);
    for (int64_t unit = kMicrosInSecond / 10; has_digit(); unit /= 10)
      millionths += unit * take_digit();
  }
};

// Takes hours, and minutes and seconds if they are there.
int64_t TakeClock(std::string_view& text) {
  int64_t micros = 0;
  for (int64_t unit = 3600 * kMicrosInSecond;; unit /= 60) {
    const Amount amount(text);
    micros += amount.whole * unit + amount.millionths;
    if (!text.starts_with(':')) return micros;
    text.remove_prefix(1);
  }
}

int64_t MicrosIn(char unit, bool in_time) {
  switch (unit) {
    case 'Y':
      return 12 * kMicrosInMonth;
    case 'M':
      return in_time ? 60 * kMicrosInSecond : kMicrosInMonth;
    case 'D':
      return kMicrosInDay;
    case 'H':
      return 3600 * kMicrosInSecond;
    default:
      return kMicrosInSecond;
  }
}

}  // namespace

std::string_view Rfc3339(std::string_view text, int places, Arena& arena) {
  constexpr std::string_view kBeforeChrist = " BC";
  constexpr size_t kSlack = 32;
  char* const first = arena.Allocate(text.size() + kSlack).data();
  char* out = first;
  if (text.ends_with(kBeforeChrist)) {
    const int32_t years = LeadingNumber<int32_t>(text) - 1;
    out = fmt::format_to(out, "{}{:04}", years == 0 ? "" : "-", years);
    text.remove_suffix(kBeforeChrist.size());
    text.remove_prefix(std::min(text.find('-'), text.size()));
  } else if (text.size() > 4 && text[4] != '-') {
    *out++ = '+';
  }
  if (text.ends_with("+00")) text.remove_suffix(3);
  const size_t space = text.find(' ');
  char* const copied = out;
  out = std::ranges::copy(text, out).out;
  if (space == std::string_view::npos) return {first, out};

  copied[space] = 'T';
  if (places > 0) {
    const size_t point = text.find('.');
    if (point == std::string_view::npos) *out++ = '.';
    const int present =
        point == std::string_view::npos ? 0 : static_cast<int>(text.size() - point - 1);
    out = std::fill_n(out, std::max(places - present, 0), '0');
  }
  *out++ = 'Z';
  return {first, out};
}

int64_t MicrosSinceMidnight(std::string_view time) { return TakeClock(time); }

std::string_view TimeInUtc(std::string_view zoned_time, Arena& arena) {
  int64_t micros = TakeClock(zoned_time);
  if (!zoned_time.empty()) {
    const int sign = zoned_time.front() == '-' ? -1 : 1;
    zoned_time.remove_prefix(1);
    micros -= sign * TakeClock(zoned_time);
  }
  const std::string_view clock =
      TimeOfDayText(Instant::FromCount((micros + kMicrosInDay) % kMicrosInDay, 6), arena);
  const std::span<char> text = arena.Allocate(clock.size() + 1);
  *std::ranges::copy(clock, text.data()).out = 'Z';
  return {text.data(), text.size()};
}

int64_t IntervalMicros(std::string_view text) {
  constexpr int64_t kLongest = std::numeric_limits<int64_t>::max();
  if (text.ends_with("infinity")) return text.front() == '-' ? -kLongest : kLongest;
  __int128_t total = 0;
  bool in_time = false;
  while (!text.empty()) {
    const bool negative = text.front() == '-';
    if (!negative && !IsDigit(text.front())) {
      in_time |= text.front() == 'T';
      text.remove_prefix(1);
      continue;
    }
    text.remove_prefix(negative ? 1 : 0);
    const Amount amount(text);
    const __int128_t micros =
        __int128_t{amount.whole} * MicrosIn(text.empty() ? 'S' : text.front(), in_time) +
        amount.millionths;
    total += negative ? -micros : micros;
  }
  return static_cast<int64_t>(std::clamp<__int128_t>(total, -kLongest, kLongest));
}

}  // namespace tailrace::postgres
