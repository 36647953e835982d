// Chooses among the HMAC engines.

#include "kernels/hmac.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "kernels/hmac_engines.h"
#include "kernels/padding.h"

namespace tailrace::kernels {
namespace {

using Clock = std::chrono::steady_clock;

struct Choice {
  HmacFunction narrow;  // The engine that needs no full vector to be fast.
  size_t min_group;     // The fewest jobs that the lanes finish sooner.
};

Clock::duration TimeOneGroup(HmacFunction engine) {
  constexpr size_t kTextSize = 24;
  const std::array<char, kTextSize + kPadding> text{};
  std::array<char, kHmacHexSize> hex{};
  std::array<HmacJob, kHashGroupSize> jobs{};
  jobs.fill({.text = {text.data(), kTextSize}, .hex = hex.data()});
  const Clock::time_point start = Clock::now();
  engine(HmacKey{}, jobs);
  return std::max(Clock::now() - start, Clock::duration{1});
}

// CPUs with the same features differ in which engine wins, so they are timed. The best of several
// rounds leaves out cold caches and interrupts.
Choice Choose() {
  constexpr int kRounds = 10;
  const HmacFunction sha_ni = FindHmacWithShaNi();
  const HmacFunction narrow = sha_ni != nullptr ? sha_ni : HmacWithOpenSsl;
  Clock::duration lanes_time = Clock::duration::max();
  Clock::duration narrow_time = Clock::duration::max();
  for (int round = 0; round < kRounds; ++round) {
    lanes_time = std::min(lanes_time, TimeOneGroup(HmacInLanes));
    narrow_time = std::min(narrow_time, TimeOneGroup(narrow));
  }
  const auto break_even = lanes_time * Clock::rep{kHashGroupSize} / narrow_time;
  return {.narrow = narrow, .min_group = static_cast<size_t>(break_even) + 1};
}

}  // namespace

void HmacInGroups(const HmacKey& key, std::span<const HmacJob> jobs, HmacFunction narrow,
                  size_t min_group) {
  HashInGroups(
      jobs, min_group, [&](auto group) { HmacInLanes(key, group); },
      [&](auto group) { narrow(key, group); });
}

std::vector<HmacEngine> HmacEngines() {
  std::vector<HmacEngine> engines = {{.name = "lanes", .run = HmacInLanes},
                                     {.name = "openssl", .run = HmacWithOpenSsl}};
  if (const HmacFunction sha_ni = FindHmacWithShaNi()) {
    engines.push_back({.name = "sha_ni", .run = sha_ni});
  }
  return engines;
}

void HmacSha256Hex(const HmacKey& key, std::span<const HmacJob> jobs) {
  static const Choice kChoice = Choose();
  if (std::min(jobs.size(), kHashGroupSize) < kChoice.min_group) {
    kChoice.narrow(key, jobs);
  } else {
    HmacInGroups(key, jobs, kChoice.narrow, kChoice.min_group);
  }
}

}  // namespace tailrace::kernels
