#include "kernels/murmur2.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/murmur2.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::murmur2::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<uint32_t, 16>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;

// Texts laid out so that an interleaved load gives the same word of each.
struct Batch {
  static constexpr size_t kCapacity = 64;
  static constexpr size_t kPieceSize = 16;
  static constexpr size_t kPieceCount = 3;
  static constexpr size_t kLongestText = kPieceCount * kPieceSize;

  HWY_INLINE void Put(size_t i, std::string_view text) {
    for (size_t piece = 0; piece < kPieceCount; ++piece) {
      std::memcpy(&pieces[piece][4 * i], text.data() + (piece * kPieceSize), kPieceSize);
    }
    sizes[i] = static_cast<uint32_t>(text.size());
    tails[i] = TailOf(text);
  }

  std::array<std::array<uint32_t, 4 * kCapacity>, kPieceCount> pieces;
  std::array<uint32_t, kCapacity> sizes;
  std::array<uint32_t, kCapacity> tails;
};

HWY_INLINE Vector Splat(uint32_t word) { return hn::Set(kTag, word); }

HWY_INLINE Vector Scale(Vector x) { return hn::Mul(x, Splat(kFactor)); }

template <int kShift>
HWY_INLINE Vector Fold(Vector x) {
  return hn::Xor(x, hn::ShiftRight<kShift>(x));
}

// The lanes whose text has a whole word at byte `at`.
HWY_INLINE hn::Mask<Tag> HasWord(Vector size, uint32_t at) { return hn::Gt(size, Splat(at + 3)); }

HWY_INLINE bool AnyHasWord(Vector size, uint32_t at) {
  return !hn::AllFalse(kTag, HasWord(size, at));
}

HWY_INLINE Vector AddWord(Vector hash, Vector word, Vector size, uint32_t at) {
  const Vector next = hn::Xor(Scale(hash), Scale(Fold<24>(Scale(word))));
  return hn::IfThenElse(HasWord(size, at), next, hash);
}

HWY_INLINE Vector HashVector(const Batch& batch, size_t first) {
  const Vector size = hn::LoadU(kTag, &batch.sizes[first]);
  Vector hash = hn::Xor(size, Splat(kSeed));
  for (uint32_t at = 0; AnyHasWord(size, at); at += Batch::kPieceSize) {
    Vector w0;
    Vector w1;
    Vector w2;
    Vector w3;
    hn::LoadInterleaved4(kTag, &batch.pieces[at / Batch::kPieceSize][4 * first], w0, w1, w2, w3);
    hash = AddWord(hash, w0, size, at);
    hash = AddWord(hash, w1, size, at + 4);
    if (!AnyHasWord(size, at + 8)) break;
    hash = AddWord(hash, w2, size, at + 8);
    hash = AddWord(hash, w3, size, at + 12);
  }
  const Vector with_tail = Scale(hn::Xor(hash, hn::LoadU(kTag, &batch.tails[first])));
  hash = hn::IfThenElse(hn::Eq(hn::And(size, Splat(3)), Splat(0)), hash, with_tail);
  return hn::And(Fold<15>(Scale(Fold<13>(hash))), Splat(kNoSign));
}

// Writes nothing and returns false if a text is too long for a batch.
HWY_INLINE bool HashBatch(std::span<const std::string_view> texts, uint32_t* out) {
  Batch batch;
  size_t count = 0;
  for (const std::string_view text : texts) {
    if (text.size() > Batch::kLongestText) return false;
    batch.Put(count++, text);
  }
  while (count % hn::Lanes(kTag) != 0) batch.Put(count++, texts.back());
  for (size_t i = 0; i < count; i += hn::Lanes(kTag))
    hn::StoreU(HashVector(batch, i), kTag, out + i);
  return true;
}

void HashBatches(std::span<const std::string_view> texts, uint32_t* out) {
  for (size_t start = 0; start < texts.size(); start += Batch::kCapacity) {
    const auto batch = texts.subspan(start, std::min(Batch::kCapacity, texts.size() - start));
    if (!HashBatch(batch, out + start)) std::ranges::transform(batch, out + start, Hash);
  }
}

}  // namespace
}  // namespace tailrace::kernels::murmur2::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::kernels::murmur2 {

HWY_EXPORT(HashBatches);

void HashInLanes(std::span<const std::string_view> texts, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(HashBatches)(texts, out);
}

}  // namespace tailrace::kernels::murmur2
#endif
