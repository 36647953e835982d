// HMAC on x86's SHA instructions, which Highway does not wrap.

#include "kernels/hmac_engines.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/sha256.h"

#define TAILRACE_SHA_NI [[gnu::target("sha,ssse3")]]
#define TAILRACE_SHA_NI_INLINE TAILRACE_SHA_NI [[gnu::always_inline]] inline

namespace tailrace::kernels {
namespace {

// A round waits for the one before it, so one stream leaves the SHA unit idle half the time. More
// than two spill registers and gain little.
constexpr size_t kStreams = 2;

// The state in the word order that the instructions want, highest lane first.
struct State {
  __m128i abef;
  __m128i cdgh;
};

// Sixteen words in order, four to a vector. They are the block, and later the message schedule.
struct Words {
  __m128i w0, w1, w2, w3;
};

struct Stream {
  State state;
  Words words;
};

TAILRACE_SHA_NI_INLINE __m128i Load(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}

TAILRACE_SHA_NI_INLINE __m128i SwapBytes(__m128i words) {
  return _mm_shuffle_epi8(words,
                          _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
}

TAILRACE_SHA_NI_INLINE __m128i ReverseWords(__m128i words) {
  return _mm_shuffle_epi32(words, _MM_SHUFFLE(0, 1, 2, 3));
}

TAILRACE_SHA_NI_INLINE State LoadState(const std::array<uint32_t, 8>& words) {
  const __m128i abcd = ReverseWords(Load(words.data()));
  const __m128i efgh = ReverseWords(Load(words.data() + 4));
  return {.abef = _mm_unpackhi_epi64(efgh, abcd), .cdgh = _mm_unpacklo_epi64(efgh, abcd)};
}

TAILRACE_SHA_NI_INLINE __m128i FirstHalf(const State& state) {
  return ReverseWords(_mm_unpackhi_epi64(state.cdgh, state.abef));
}

TAILRACE_SHA_NI_INLINE __m128i SecondHalf(const State& state) {
  return ReverseWords(_mm_unpacklo_epi64(state.cdgh, state.abef));
}

TAILRACE_SHA_NI_INLINE __m128i LoadWords(const Block& block, size_t at) {
  const __m128i kept = _mm_and_si128(Load(block.bytes + at), Load(block.keep + at));
  return SwapBytes(_mm_or_si128(kept, Load(block.marker + at)));
}

TAILRACE_SHA_NI_INLINE Words InnerBlock(std::string_view text, size_t index) {
  const Block block = BlockAt(text, index, kHashBlockSize);
  const __m128i bits = ReverseWords(_mm_cvtsi64_si128(static_cast<int64_t>(block.bits)));
  return {.w0 = LoadWords(block, 0),
          .w1 = LoadWords(block, 16),
          .w2 = LoadWords(block, 32),
          .w3 = _mm_or_si128(LoadWords(block, 48), bits)};
}

TAILRACE_SHA_NI_INLINE Words OuterBlock(const State& inner) {
  return {.w0 = FirstHalf(inner),
          .w1 = SecondHalf(inner),
          .w2 = _mm_setr_epi32(static_cast<int>(sha256::kMarkerWord), 0, 0, 0),
          .w3 = _mm_setr_epi32(0, 0, 0, sha256::kOuterBits)};
}

// Runs four rounds and slides the schedule on. The compiler drops the words that no round reads.
TAILRACE_SHA_NI_INLINE void FourRounds(Stream& stream, size_t round) {
  auto& [abef, cdgh] = stream.state;
  const auto [w0, w1, w2, w3] = stream.words;
  const __m128i input = _mm_add_epi32(w0, Load(&sha256::kRoundConstants[round]));
  cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
  abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(input, input));
  const __m128i partial = _mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8(w3, w2, 4));
  stream.words = {.w0 = w1, .w1 = w2, .w2 = w3, .w3 = _mm_sha256msg2_epu32(partial, w3)};
}

template <size_t kCount>
TAILRACE_SHA_NI_INLINE void Compress(std::array<Stream, kCount>& streams) {
  std::array<Stream, kCount> work = streams;
#pragma GCC unroll 16
  for (size_t round = 0; round < sha256::kRoundConstants.size(); round += 4) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i) FourRounds(work[i], round);
  }
  for (size_t i = 0; i < kCount; ++i) {
    State& state = streams[i].state;
    state.abef = _mm_add_epi32(state.abef, work[i].state.abef);
    state.cdgh = _mm_add_epi32(state.cdgh, work[i].state.cdgh);
  }
}

TAILRACE_SHA_NI_INLINE void StoreHex(__m128i words, char* hex) {
  const __m128i digits = Load("0123456789abcdef");
  const __m128i nibble = _mm_set1_epi8(0x0f);
  const __m128i bytes = SwapBytes(words);
  const __m128i high = _mm_shuffle_epi8(digits, _mm_and_si128(_mm_srli_epi32(bytes, 4), nibble));
  const __m128i low = _mm_shuffle_epi8(digits, _mm_and_si128(bytes, nibble));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(hex), _mm_unpacklo_epi8(high, low));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(hex + 16), _mm_unpackhi_epi8(high, low));
}

// Hashes the blocks that one text has beyond those of its partners.
TAILRACE_SHA_NI State FinishAlone(const State& state, std::string_view text, size_t index) {
  std::array<Stream, 1> alone = {{{.state = state}}};
  for (; index < BlockCount(text); ++index) {
    alone[0].words = InnerBlock(text, index);
    Compress(alone);
  }
  return alone[0].state;
}

template <size_t kCount>
TAILRACE_SHA_NI_INLINE void HashTogether(const State& inner, const State& outer,
                                         const HmacJob* jobs) {
  std::array<Stream, kCount> streams{};
  size_t shared_blocks = SIZE_MAX;
  for (size_t i = 0; i < kCount; ++i) {
    streams[i].state = inner;
    shared_blocks = std::min(shared_blocks, BlockCount(jobs[i].text));
  }
  for (size_t index = 0; index < shared_blocks; ++index) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i) streams[i].words = InnerBlock(jobs[i].text, index);
    Compress(streams);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < kCount; ++i) {
    State state = streams[i].state;
    if (BlockCount(jobs[i].text) > shared_blocks) [[unlikely]] {
      state = FinishAlone(state, jobs[i].text, shared_blocks);
    }
    streams[i] = {.state = outer, .words = OuterBlock(state)};
  }
  Compress(streams);
#pragma GCC unroll 4
  for (size_t i = 0; i < kCount; ++i) {
    StoreHex(FirstHalf(streams[i].state), jobs[i].hex);
    StoreHex(SecondHalf(streams[i].state), jobs[i].hex + (kHmacHexSize / 2));
  }
}

TAILRACE_SHA_NI void HmacWithShaNi(const HmacKey& key, std::span<const HmacJob> jobs) {
  const State inner = LoadState(key.inner);
  const State outer = LoadState(key.outer);
  size_t i = 0;
  for (; i + kStreams <= jobs.size(); i += kStreams) HashTogether<kStreams>(inner, outer, &jobs[i]);
  for (; i < jobs.size(); ++i) HashTogether<1>(inner, outer, &jobs[i]);
}

}  // namespace

HmacFunction FindHmacWithShaNi() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  // Every CPU with these instructions also has SSSE3.
  const bool found = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_SHA) != 0;
  return found ? HmacWithShaNi : nullptr;
}

}  // namespace tailrace::kernels

#else

namespace tailrace::kernels {

HmacFunction FindHmacWithShaNi() { return nullptr; }

}  // namespace tailrace::kernels

#endif
