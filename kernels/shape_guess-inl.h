// Shortcuts for a value that is like the earlier ones in its hole. Each moves past the value, or
// gives up on anything else, valid or not, and json-inl.h then decides.
//
// They branch only on what is predictable. Finding one value's end must wait for the previous
// one's, so time goes to that chain and to mispredictions, and checks beside the chain are nearly
// free. A fixed size is only confirmed, which takes the value out of the chain altogether.

#if defined(TAILRACE_KERNELS_SHAPE_GUESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TAILRACE_KERNELS_SHAPE_GUESS_INL_H
#undef TAILRACE_KERNELS_SHAPE_GUESS_INL_H
#else
#define TAILRACE_KERNELS_SHAPE_GUESS_INL_H
#endif

#include <array>
#include <bit>
#include <cstring>

#include "kernels/json-inl.h"
#include "kernels/shape_trie.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::HWY_NAMESPACE {

inline constexpr uint32_t kWindow = 32;
inline constexpr uint32_t kLongestGuessedString = 2 * kWindow;

// A vector of one byte. It is a variable because GCC would rebuild a constant for every value.
template <char kByte>
alignas(kWindow)
    [[gnu::visibility("hidden")]] inline constinit std::array<int8_t, kWindow> repeated = [] {
      std::array<int8_t, kWindow> bytes{};
      bytes.fill(kByte);
      return bytes;
    }();

template <char kByte>
HWY_INLINE hn::Vec<Chars> Repeated() {
  return hn::Load(Chars(), repeated<kByte>.data());
}

template <uint32_t kBytes, char kByte>
HWY_INLINE uint64_t WhereIs(const char* at) {
  return Where<kBytes>(at, [](auto v, size_t) HWY_ATTR { return hn::Eq(v, Repeated<kByte>()); });
}

HWY_INLINE uint64_t WhereDigits(const char* at) {
  return Where<kWindow>(at, [](auto v, size_t) HWY_ATTR {
    return hn::And(hn::Gt(v, Repeated<'0' - 1>()), hn::Gt(Repeated<'9' + 1>(), v));
  });
}

// Whatever is not plain ASCII text.
template <uint32_t kBytes>
HWY_INLINE uint64_t WhereSpecial(const char* at) {
  return Where<kBytes>(at, [](auto v, size_t) HWY_ATTR {
    return hn::Or(hn::Or(hn::Eq(v, Repeated<'"'>()), hn::Eq(v, Repeated<'\\'>())),
                  hn::Gt(Repeated<' '>(), v));
  });
}

HWY_INLINE uint64_t LowBits(uint32_t count) { return (uint64_t{1} << count) - 1; }

// How many bits in a row are set, from the lowest up.
HWY_INLINE uint32_t Run(uint64_t bits) { return std::countr_one(bits); }

HWY_INLINE bool HasFour(const char* at, const char* four) { return std::memcmp(at, four, 4) == 0; }

HWY_INLINE bool Advance(const char*& at, size_t size) {
  at += size;
  return true;
}

// NOLINTBEGIN(readability-implicit-bool-conversion): arithmetic, where a branch would often miss.

HWY_INLINE bool GuessNull(const char*& at) { return HasFour(at, "null") && Advance(at, 4); }

HWY_INLINE bool GuessWord(const char*& at) {
  const bool is_false = HasFour(at, "fals") & (at[4] == 'e');
  return is_false + HasFour(at, "true") + HasFour(at, "null") != 0 && Advance(at, 4 + is_false);
}

// Or null, which passes for four digits. `follower` is the byte that the shape has next.
HWY_INLINE bool GuessNumber(const char*& at, char follower) {
  const uint32_t sign = *at == '-';
  const uint64_t null = HasFour(at, "null");
  const uint64_t digits = WhereDigits(at) | (null * 0xf);
  const uint64_t points = WhereIs<kWindow, '.'>(at);
  const uint32_t size = Run(digits | points | sign);
  const uint64_t own_points = points & LowBits(size);
  const uint64_t ends = (uint64_t{1} << sign) | (uint64_t{1} << size >> 1);
  const uint64_t leading_zero = (at[sign] == '0') & (digits >> (sign + 1));
  const uint64_t wrong =
      (ends & ~digits) | leading_zero | (own_points & (own_points - 1)) | (null * (size ^ 4));
  return wrong == 0 && at[size] == follower && Advance(at, size);
}

HWY_INLINE bool GuessFixedInteger(const char*& at, uint32_t size, char follower) {
  return Run(WhereDigits(at)) >= size && *at != '0' && at[size] == follower && Advance(at, size);
}

// Or null, whose last letter passes for the closing quote.
template <uint32_t kBytes>
HWY_INLINE bool GuessString(const char*& at) {
  const uint64_t null = HasFour(at, "null");
  // Only the quotes are in the chain. That nothing special comes first is checked beside it.
  const uint64_t ends = WhereIs<kBytes, '"'>(at + 1) | null << 2;
  const uint64_t special = WhereSpecial<kBytes>(at + 1);
  if (HWY_UNLIKELY(ends == 0 || (special & ~ends & (ends - 1)) != 0 ||
                   ((*at ^ '"') & (null - 1)) != 0))
    return false;
  return Advance(at, std::countr_zero(ends) + 2);
}

template <uint32_t kBytes>
HWY_INLINE bool GuessFixedString(const char*& at, uint32_t size) {
  return Run(~WhereSpecial<kBytes>(at + 1)) + 2 >= size && *at == '"' && at[size - 1] == '"' &&
         Advance(at, size);
}

HWY_INLINE bool GuessQuotingString(const char*& at, uint32_t& flag) {
  const uint64_t quotes = WhereIs<kLongestGuessedString, '"'>(at + 1);
  const uint64_t escapes = WhereIs<kLongestGuessedString, '\\'>(at + 1) & (quotes >> 1);
  const uint64_t stops = WhereSpecial<kLongestGuessedString>(at + 1) & ~(escapes | escapes << 1);
  if (stops == 0 || *at != '"' || at[1 + std::countr_zero(stops)] != '"') return false;
  flag = (escapes & (stops ^ (stops - 1))) != 0 ? Token::kEscaped : 0;
  return Advance(at, std::countr_zero(stops) + 2);
}

// NOLINTEND(readability-implicit-bool-conversion)

}  // namespace tailrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
