// HMAC with one job in each 32-bit lane.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "kernels/hmac_engines.h"
#include "kernels/sha256.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/hmac_lanes.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little);

using Tag = hn::CappedTag<uint32_t, kHmacGroupSize>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kMaxLanes = hn::MaxLanes(kTag);

// One word of every job. Scalable vectors cannot be array elements, so they are kept like this.
struct alignas(kMaxLanes * sizeof(uint32_t)) Row {
  [[nodiscard]] HWY_INLINE Vector Get() const { return hn::Load(kTag, lanes.data()); }
  HWY_INLINE void Put(Vector words) { hn::Store(words, kTag, lanes.data()); }

  std::array<uint32_t, kMaxLanes> lanes;
};
using State = std::array<Row, 8>;
using Words = std::array<Row, 16>;

// 64 bytes of every job, in pieces of four words, which interleaved loads and stores transpose.
constexpr size_t kPieceSize = 16;
constexpr size_t kPieceWords = 4;
using Pieces = std::array<std::array<uint32_t, kMaxLanes * kPieceWords>, 4>;

HWY_INLINE Vector Splat(uint32_t word) { return hn::Set(kTag, word); }

HWY_INLINE Vector Select(Vector mask, Vector yes, Vector no) {
  return hn::Xor(no, hn::And(mask, hn::Xor(yes, no)));
}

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

HWY_INLINE void AddTo(Row& row, Vector words) { row.Put(hn::Add(row.Get(), words)); }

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

HWY_INLINE void Broadcast(const std::array<uint32_t, 8>& words, State& state) {
  for (size_t i = 0; i < words.size(); ++i) state[i].Put(Splat(words[i]));
}

HWY_INLINE Vector SwapBytes(Vector x) {
  return Select(Splat(0xff00ff00), hn::RotateRight<8>(x), hn::RotateRight<24>(x));
}

HWY_INLINE void StageBlock(const sha256::Block& block, size_t lane, Pieces& pieces) {
  const hn::CappedTag<uint8_t, kPieceSize> tag;
  for (size_t at = 0; at < sha256::kBlockSize; at += hn::Lanes(tag)) {
    auto* piece = reinterpret_cast<uint8_t*>(&pieces[at / kPieceSize][lane * kPieceWords]);
    const auto kept = hn::And(hn::LoadU(tag, block.bytes + at), hn::LoadU(tag, block.keep + at));
    hn::StoreU(hn::Or(kept, hn::LoadU(tag, block.marker + at)), tag, piece + (at % kPieceSize));
  }
}

// A lane whose text has ended repeats its last block, and one with no job repeats the last job.
HWY_INLINE void LoadBlocks(std::span<const HmacJob> jobs, size_t index, Words& words) {
  HWY_ALIGN Pieces pieces;
  Row high_bits;
  Row low_bits;
  for (size_t lane = 0; lane < hn::Lanes(kTag); ++lane) {
    const std::string_view text = jobs[std::min(lane, jobs.size() - 1)].text;
    const auto block = sha256::BlockAt(text, std::min(index, sha256::BlockCount(text) - 1));
    StageBlock(block, lane, pieces);
    high_bits.lanes[lane] = static_cast<uint32_t>(block.bits >> 32);
    low_bits.lanes[lane] = static_cast<uint32_t>(block.bits);
  }
  for (size_t i = 0; i < words.size(); i += kPieceWords) {
    Vector w0;
    Vector w1;
    Vector w2;
    Vector w3;
    hn::LoadInterleaved4(kTag, pieces[i / kPieceWords].data(), w0, w1, w2, w3);
    words[i].Put(SwapBytes(w0));
    words[i + 1].Put(SwapBytes(w1));
    words[i + 2].Put(SwapBytes(w2));
    words[i + 3].Put(SwapBytes(w3));
  }
  AddTo(words[14], high_bits.Get());
  AddTo(words[15], low_bits.Get());
}

// Leaves each job's inner digest in the first eight rows of `digests`.
HWY_INLINE void HashInner(const HmacKey& key, std::span<const HmacJob> jobs, Words& digests) {
  Row counts{};
  uint32_t most = 0;
  for (size_t lane = 0; lane < jobs.size(); ++lane) {
    counts.lanes[lane] = static_cast<uint32_t>(sha256::BlockCount(jobs[lane].text));
    most = std::max(most, counts.lanes[lane]);
  }
  State state;
  Broadcast(key.inner, state);
  std::ranges::copy(state, digests.begin());
  for (uint32_t index = 0; index < most; ++index) {
    Words words;
    LoadBlocks(jobs, index, words);
    Compress(state, words);
    const auto ended = hn::Eq(counts.Get(), Splat(index + 1));
    for (size_t i = 0; i < state.size(); ++i) {
      digests[i].Put(hn::IfThenElse(ended, state[i].Get(), digests[i].Get()));
    }
  }
}

// The four hex digits of each lane's upper half, the first in the lowest byte.
HWY_INLINE Vector HexOfUpperHalf(Vector x) {
  const Vector bytes = hn::OrAnd(hn::ShiftRight<24>(x), x, Splat(0x00ff0000));
  const Vector nibbles =
      hn::And(hn::Or(hn::ShiftRight<4>(bytes), hn::ShiftLeft<8>(bytes)), Splat(0x0f0f0f0f));
#if HWY_TARGET == HWY_SCALAR
  // Adding 6 carries into bit 4 for the nibbles that become letters.
  const Vector letters =
      hn::And(hn::ShiftRight<4>(hn::Add(nibbles, Splat(0x06060606))), Splat(0x01010101));
  return hn::Add(hn::Add(nibbles, Splat(0x30303030)), hn::Mul(letters, Splat('a' - '0' - 10)));
#else
  const hn::Repartition<uint8_t, Tag> tag;
  alignas(16) static constexpr std::array<uint8_t, 17> kDigits = {"0123456789abcdef"};
  return hn::TableLookupBytes(hn::BitCast(kTag, hn::LoadDup128(tag, kDigits.data())), nibbles);
#endif
}

HWY_INLINE void StoreHex(const State& state, std::span<const HmacJob> jobs) {
  HWY_ALIGN Pieces pieces;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Vector first = state[2 * i].Get();
    const Vector second = state[(2 * i) + 1].Get();
    hn::StoreInterleaved4(HexOfUpperHalf(first), HexOfUpperHalf(hn::ShiftLeft<16>(first)),
                          HexOfUpperHalf(second), HexOfUpperHalf(hn::ShiftLeft<16>(second)), kTag,
                          pieces[i].data());
  }
  for (size_t lane = 0; lane < jobs.size(); ++lane) {
    char* const hex = jobs[lane].hex;
    for (size_t i = 0; i < pieces.size(); ++i) {
      std::memcpy(hex + (i * kPieceSize), &pieces[i][lane * kPieceWords], kPieceSize);
    }
  }
}

void HashVector(const HmacKey& key, std::span<const HmacJob> jobs) {
  Words words;
  HashInner(key, jobs, words);
  words[8].Put(Splat(sha256::kMarkerWord));
  for (size_t i = 9; i < 15; ++i) words[i].Put(hn::Zero(kTag));
  words[15].Put(Splat(sha256::kOuterBits));
  State state;
  Broadcast(key.outer, state);
  Compress(state, words);
  StoreHex(state, jobs);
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
