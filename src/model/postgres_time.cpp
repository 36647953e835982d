#include "model/postgres_time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/bytes.h"

#include "model/number.h"

namespace tailrace::postgres {
namespace {

constexpr int64_t kLongest = std::numeric_limits<int64_t>::max();
constexpr int64_t kMicrosInSecond = 1'000'000;
constexpr int64_t kMicrosInDay = Instant::kSecondsInDay * kMicrosInSecond;
constexpr int64_t kMicrosInMonth = kMicrosInDay * 1461 / 48;

int64_t Clamped(__int128_t micros) {
  return static_cast<int64_t>(std::clamp<__int128_t>(micros, -kLongest, kLongest));
}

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
    constexpr int64_t kLargest = int64_t{1} << 40;  // More than any database's.
    while (has_digit()) whole = std::min(whole * 10 + take_digit(), kLargest);
    if (!text.starts_with('.')) return;
    text.remove_prefix(1);
    for (int64_t unit = kMicrosInSecond / 10; has_digit(); unit /= 10)
      millionths += unit * take_digit();
  }
};

// Takes hours, and minutes and seconds if they are there.
int64_t TakeClock(std::string_view& text) {
  __int128_t micros = 0;
  for (int64_t unit = 3600 * kMicrosInSecond;; unit /= 60) {
    const Amount amount(text);
    micros += __int128_t{amount.whole} * unit + amount.millionths;
    if (!text.starts_with(':')) return Clamped(micros);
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

// From "Sun Mar 01 08:09:00 2020", and perhaps a zone in numbers.
std::string_view InIsoStyle(std::string_view text, Arena& arena) {
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  constexpr size_t kClock = 11;
  const size_t clock_end = text.find(' ', kClock);
  if (clock_end == std::string_view::npos) return {};
  const size_t month = kMonths.find(text.substr(4, 3));
  const std::string_view year = text.substr(clock_end + 1, 4);
  std::string_view zone = text.substr(clock_end + 1 + year.size());
  if (zone.starts_with(" +") || zone.starts_with(" -")) zone.remove_prefix(1);
  if (month == std::string_view::npos || month % 3 != 0) return {};
  return arena.Copy(fmt::format("{}-{:02}-{} {}{}", year, month / 3 + 1, text.substr(8, 2),
                                text.substr(kClock, clock_end - kClock),
                                zone == " UTC" || zone == " GMT" ? "" : zone));
}

}  // namespace

std::optional<Instant> ParseTime(std::string_view text, Arena& arena) {
  if (text.size() > 3 && text[3] == ' ') text = InIsoStyle(text, arena);
  if (text.size() < 10 || text.find('-') < 4) return std::nullopt;
  if (text.ends_with(" BC") || text[4] != '-') text = Rfc3339(text, 0, arena);
  std::optional<Instant> instant = Instant::Consume(text);
  // Zones of the 19th century have seconds.
  if (instant && text.size() >= 3 && text[0] == ':') {
    const auto seconds = static_cast<int32_t>(ParseInteger(text.substr(1, 2)).value_or(0));
    instant->seconds -= instant->offset < 0 ? -seconds : seconds;
    text.remove_prefix(3);
  }
  return text.empty() || text == "Z" ? instant : std::nullopt;
}

// The style `postgres` is as in "1 year -2 mons +3 days 04:05:06".
std::optional<int64_t> ParseInterval(std::string_view text) {
  if (text.starts_with('P') || text.ends_with("infinity")) return IntervalMicros(text);
  __int128_t total = 0;
  while (!text.empty()) {
    const int sign = text.front() == '-' ? -1 : 1;
    if (text.front() == '-' || text.front() == '+') text.remove_prefix(1);
    if (text.empty() || !IsDigit(text.front())) return std::nullopt;
    if (text.find(':') < text.find(' ')) {
      total += sign * __int128_t{TakeClock(text)};
      if (!text.empty()) return std::nullopt;
      break;
    }
    const Amount amount(text);
    constexpr std::array<std::string_view, 3> kUnits = {" year", " mon", " day"};
    const auto* unit = std::ranges::find_if(kUnits, [&](auto u) { return text.starts_with(u); });
    if (unit == kUnits.end()) return std::nullopt;
    total += sign * __int128_t{amount.whole} * MicrosIn("YMD"[unit - kUnits.begin()], false);
    text.remove_prefix(std::min(text.find(' ', 1), text.size() - 1) + 1);
  }
  return Clamped(total);
}

std::string_view Rfc3339(std::string_view text, int places, Arena& arena) {
  constexpr std::string_view kBeforeChrist = " BC";
  constexpr size_t kSlack = 32;
  constexpr int kMostPlaces = 9;
  char* const first = arena.Allocate(text.size() + kSlack).data();
  char* out = first;
  if (text.ends_with(kBeforeChrist)) {
    const int64_t years =
        ParseInteger(text.substr(0, std::min<size_t>(text.find('-'), 9))).value_or(0) - 1;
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
    out = std::fill_n(out, std::clamp(places - present, 0, kMostPlaces), '0');
  }
  *out++ = 'Z';
  return {first, out};
}

int64_t MicrosSinceMidnight(std::string_view time) { return TakeClock(time); }

std::string_view TimeInUtc(std::string_view zoned_time, Arena& arena) {
  int64_t micros = TakeClock(zoned_time) % kMicrosInDay;
  if (!zoned_time.empty()) {
    const int sign = zoned_time.front() == '-' ? -1 : 1;
    zoned_time.remove_prefix(1);
    micros -= sign * (TakeClock(zoned_time) % kMicrosInDay);
  }
  const std::string_view clock =
      TimeOfDayText(Instant::FromCount((micros + kMicrosInDay) % kMicrosInDay, 6), arena);
  const std::span<char> text = arena.Allocate(clock.size() + 1);
  *std::ranges::copy(clock, text.data()).out = 'Z';
  return {text.data(), text.size()};
}

int64_t IntervalMicros(std::string_view text) {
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
  return Clamped(total);
}

}  // namespace tailrace::postgres
