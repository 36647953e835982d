// HMAC with one job in each 32-bit lane.

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/hmac_engines.h"
#include "kernels/sha256.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/hmac_lanes.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#include "kernels/hash_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::HWY_NAMESPACE {
namespace {

using State = std::array<Row, 8>;

template <int kFirst, int kSecond>
HWY_INLINE Vector Sigma(Vector x, Vector third) {
  return hn::Xor3(hn::RotateRight<kFirst>(x), hn::RotateRight<kSecond>(x), third);
}

// Replaces the word of 16 rounds ago with the next of the schedule.
HWY_INLINE void Extend(Words& words, size_t i) {
  const Vector early = words[(i + 1) % 16].Get();
  const Vector late = words[(i + 14) % 16].Get();
  const Vector mixed = hn::Add(Sigma<7, 18>(early, hn::ShiftRight<3>(early)),
                               Sigma<17, 19>(late, hn::ShiftRight<10>(late)));
  words[i].Put(hn::Add(hn::Add(words[i].Get(), words[(i + 9) % 16].Get()), mixed));
}

// Overwrites `words`.
HWY_NOINLINE void Compress(State& state, Words& words) {
  Vector a = state[0].Get();
  Vector b = state[1].Get();
  Vector c = state[2].Get();
  Vector d = state[3].Get();
  Vector e = state[4].Get();
  Vector f = state[5].Get();
  Vector g = state[6].Get();
  Vector h = state[7].Get();
  for (size_t round = 0; round < sha256::kRoundConstants.size(); round += 16) {
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; ++i) {
      if (round > 0) Extend(words, i);
      const Vector input = hn::Add(words[i].Get(), Splat(sha256::kRoundConstants[round + i]));
      const Vector first = hn::Add(hn::Add(hn::Add(h, input), Select(e, f, g)),
                                   Sigma<6, 11>(e, hn::RotateRight<25>(e)));
      const Vector majority = hn::Xor(b, hn::And(hn::Xor(a, b), hn::Xor(b, c)));
      const Vector second = hn::Add(Sigma<2, 13>(a, hn::RotateRight<22>(a)), majority);
      h = g;
      g = f;
      f = e;
      e = hn::Add(d, first);
      d = c;
      c = b;
      b = a;
      a = hn::Add(first, second);
    }
  }
  AddTo(state[0], a);
  AddTo(state[1], b);
  AddTo(state[2], c);
  AddTo(state[3], d);
  AddTo(state[4], e);
  AddTo(state[5], f);
  AddTo(state[6], g);
  AddTo(state[7], h);
}

void HashVector(const HmacKey& key, std::span<const HmacJob> jobs) {
  Words words;
  HashBlocks<std::endian::big, Compress>(key.inner, kHashBlockSize, jobs, words);
  words[8].Put(Splat(sha256::kMarkerWord));
  for (size_t i = 9; i < 15; ++i) words[i].Put(hn::Zero(kTag));
  words[15].Put(Splat(sha256::kOuterBits));
  State state;
  Broadcast(key.outer, state);
  Compress(state, words);
  StoreHex<std::endian::big>(state, jobs);
}

void HashJobs(const HmacKey& key, std::span<const HmacJob> jobs) {
  for (size_t i = 0; i < jobs.size(); i += hn::Lanes(kTag)) {
    HashVector(key, jobs.subspan(i, std::min(hn::Lanes(kTag), jobs.size() - i)));
  }
}

}  // namespace
}  // namespace tailrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::kernels {

HWY_EXPORT(HashJobs);

void HmacInLanes(const HmacKey& key, std::span<const HmacJob> jobs) {
  HWY_DYNAMIC_DISPATCH(HashJobs)(key, jobs);
}

}  // namespace tailrace::kernels
#endif
