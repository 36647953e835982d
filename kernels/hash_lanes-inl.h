// What the hashes with one job in each 32-bit lane share. It is included once for each target.

#if defined(TAILRACE_KERNELS_HASH_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TAILRACE_KERNELS_HASH_LANES_INL_H
#undef TAILRACE_KERNELS_HASH_LANES_INL_H
#else
#define TAILRACE_KERNELS_HASH_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "kernels/hash_blocks.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little);

using Tag = hn::CappedTag<uint32_t, kHashGroupSize>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr size_t kMaxLanes = hn::MaxLanes(kTag);

// One word of every job. Scalable vectors cannot be array elements, so they are kept like this.
struct alignas(kMaxLanes * sizeof(uint32_t)) Row {
  [[nodiscard]] HWY_INLINE Vector Get() const { return hn::Load(kTag, lanes.data()); }
  HWY_INLINE void Put(Vector words) { hn::Store(words, kTag, lanes.data()); }

  std::array<uint32_t, kMaxLanes> lanes;
};
using Words = std::array<Row, 16>;

// 64 bytes of every job, in pieces of four words, which interleaved loads and stores transpose.
inline constexpr size_t kPieceSize = 16;
inline constexpr size_t kPieceWords = 4;
using Pieces = std::array<std::array<uint32_t, kMaxLanes * kPieceWords>, 4>;

HWY_INLINE Vector Splat(uint32_t word) { return hn::Set(kTag, word); }

HWY_INLINE Vector Select(Vector mask, Vector yes, Vector no) {
  return hn::Xor(no, hn::And(mask, hn::Xor(yes, no)));
}

HWY_INLINE void AddTo(Row& row, Vector words) { row.Put(hn::Add(row.Get(), words)); }

template <size_t kSize>
HWY_INLINE void Broadcast(const std::array<uint32_t, kSize>& words, std::array<Row, kSize>& state) {
  for (size_t i = 0; i < words.size(); ++i) state[i].Put(Splat(words[i]));
}

template <bool kSwap>
HWY_INLINE Vector SwapBytesIf(Vector x) {
  if constexpr (!kSwap) return x;
  return Select(Splat(0xff00ff00), hn::RotateRight<8>(x), hn::RotateRight<24>(x));
}

HWY_INLINE void StageBlock(const Block& block, size_t lane, Pieces& pieces) {
  const hn::CappedTag<uint8_t, kPieceSize> tag;
  for (size_t at = 0; at < kHashBlockSize; at += hn::Lanes(tag)) {
    auto* piece = reinterpret_cast<uint8_t*>(&pieces[at / kPieceSize][lane * kPieceWords]);
    const auto kept = hn::And(hn::LoadU(tag, block.bytes + at), hn::LoadU(tag, block.keep + at));
    hn::StoreU(hn::Or(kept, hn::LoadU(tag, block.marker + at)), tag, piece + (at % kPieceSize));
  }
}

// A lane whose text has ended repeats its last block, and one with no job repeats the last job.
template <std::endian kOrder>
HWY_INLINE void LoadBlocks(std::span<const HashJob> jobs, size_t index, size_t before,
                           Words& words) {
  constexpr bool kBig = kOrder == std::endian::big;
  HWY_ALIGN Pieces pieces;
  Row high_bits;
  Row low_bits;
  for (size_t lane = 0; lane < hn::Lanes(kTag); ++lane) {
    const std::string_view text = jobs[std::min(lane, jobs.size() - 1)].text;
    const auto block = BlockAt(text, std::min(index, BlockCount(text) - 1), before);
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
    words[i].Put(SwapBytesIf<kBig>(w0));
    words[i + 1].Put(SwapBytesIf<kBig>(w1));
    words[i + 2].Put(SwapBytesIf<kBig>(w2));
    words[i + 3].Put(SwapBytesIf<kBig>(w3));
  }
  AddTo(words[kBig ? 14 : 15], high_bits.Get());
  AddTo(words[kBig ? 15 : 14], low_bits.Get());
}

// Goes on from `start`, the state after `before` bytes, and leaves each job's digest in the first
// rows of `digests`.
template <std::endian kOrder, auto kCompress, size_t kSize>
HWY_INLINE void HashBlocks(const std::array<uint32_t, kSize>& start, size_t before,
                           std::span<const HashJob> jobs, std::span<Row> digests) {
  Row counts{};
  uint32_t most = 0;
  for (size_t lane = 0; lane < jobs.size(); ++lane) {
    counts.lanes[lane] = static_cast<uint32_t>(BlockCount(jobs[lane].text));
    most = std::max(most, counts.lanes[lane]);
  }
  std::array<Row, kSize> state;
  Broadcast(start, state);
  std::ranges::copy(state, digests.begin());
  for (uint32_t index = 0; index < most; ++index) {
    Words words;
    LoadBlocks<kOrder>(jobs, index, before, words);
    kCompress(state, words);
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

template <std::endian kOrder, size_t kSize>
HWY_INLINE void StoreHex(const std::array<Row, kSize>& state, std::span<const HashJob> jobs) {
  constexpr bool kLittle = kOrder == std::endian::little;
  HWY_ALIGN Pieces pieces;
  for (size_t i = 0; i < kSize / 2; ++i) {
    const Vector first = SwapBytesIf<kLittle>(state[2 * i].Get());
    const Vector second = SwapBytesIf<kLittle>(state[(2 * i) + 1].Get());
    hn::StoreInterleaved4(HexOfUpperHalf(first), HexOfUpperHalf(hn::ShiftLeft<16>(first)),
                          HexOfUpperHalf(second), HexOfUpperHalf(hn::ShiftLeft<16>(second)), kTag,
                          pieces[i].data());
  }
  for (size_t lane = 0; lane < jobs.size(); ++lane) {
    char* const hex = jobs[lane].hex;
    for (size_t i = 0; i < kSize / 2; ++i) {
      std::memcpy(hex + (i * kPieceSize), &pieces[i][lane * kPieceWords], kPieceSize);
    }
  }
}

}  // namespace tailrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
