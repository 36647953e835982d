// The one definition of valid JSON, shared by ScanJson and the shape matcher.
// Each function takes the position of a value, and moves it past the value or to the mistake.

#if defined(TAILRACE_KERNELS_JSON_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TAILRACE_KERNELS_JSON_INL_H
#undef TAILRACE_KERNELS_JSON_INL_H
#else
#define TAILRACE_KERNELS_JSON_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include "kernels/json.h"
#include "kernels/json_utf8.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Most values and member names are short, so wider vectors would only add latency. Lanes are
// signed so that one comparison finds both control characters and bytes outside ASCII.
using Chars = hn::CappedTag<int8_t, 32>;

HWY_INLINE hn::Vec<Chars> LoadChars(const char* at) {
  return hn::LoadU(Chars(), reinterpret_cast<const int8_t*>(at));
}

// A bit for each of `kBytes` bytes from `at` on. `test` is given each vector and its offset.
template <uint32_t kBytes, typename Test>
HWY_INLINE uint64_t Where(const char* at, const Test& test) {
  uint64_t bits = 0;
  for (size_t offset = 0; offset < kBytes; offset += hn::Lanes(Chars())) {
    std::array<uint8_t, 8> stored{};
    hn::StoreMaskBits(Chars(), test(LoadChars(at + offset), offset), stored.data());
    bits |= std::bit_cast<uint64_t>(stored) << offset;
  }
  return bits;
}

// The first byte that ends a run of plain ASCII in a string.
HWY_INLINE const char* PlainTextEnd(const char* at) {
  const Chars d;
  for (;; at += hn::Lanes(d)) {
    const auto chars = LoadChars(at);
    const auto special = hn::Or(hn::Eq(chars, hn::Set(d, '"')), hn::Eq(chars, hn::Set(d, '\\')));
    const intptr_t found = hn::FindFirstTrue(d, hn::Or(special, hn::Lt(chars, hn::Set(d, ' '))));
    if (HWY_LIKELY(found >= 0)) return at + found;
  }
}

// The first quote, backslash or control character.
HWY_INLINE const char* UnicodeTextEnd(const char* at) {
  const Chars d;
  for (;; at += hn::Lanes(d)) {
    const auto chars = LoadChars(at);
    const auto special = hn::Or(hn::Eq(chars, hn::Set(d, '"')), hn::Eq(chars, hn::Set(d, '\\')));
    const auto control = hn::Eq(hn::And(chars, hn::Set(d, ~0x1f)), hn::Zero(d));
    const intptr_t found = hn::FindFirstTrue(d, hn::Or(special, control));
    if (found >= 0) return at + found;
  }
}

// As PlainTextEnd, but it passes escaped quotes too. JSON in a string has one every few bytes.
HWY_NOINLINE inline const char* QuotingTextEnd(const char* at) {
  constexpr uint32_t kBytes = 64;
  const Chars d;
  const auto where_is = [&](char byte) HWY_ATTR {
    return Where<kBytes>(at, [&](auto v, size_t) HWY_ATTR { return hn::Eq(v, hn::Set(d, byte)); });
  };
  for (;; at += kBytes) {
    const uint64_t quotes = where_is('"');
    const uint64_t backslashes = where_is('\\');
    const uint64_t others =
        Where<kBytes>(at, [&](auto v, size_t) HWY_ATTR { return hn::Lt(v, hn::Set(d, ' ')); });
    const uint64_t escapes = backslashes & (quotes >> 1);
    const uint64_t stops = (quotes | backslashes | others) & ~(escapes | escapes << 1);
    if (stops != 0) return at + std::countr_zero(stops);
  }
}

HWY_INLINE const char* DigitsEnd(const char* at) {
  const Chars d;
  for (;; at += hn::Lanes(d)) {
    const auto chars = LoadChars(at);
    const auto other = hn::Or(hn::Lt(chars, hn::Set(d, '0')), hn::Gt(chars, hn::Set(d, '9')));
    const intptr_t found = hn::FindFirstTrue(d, other);
    if (HWY_LIKELY(found >= 0)) return at + found;
  }
}

HWY_INLINE bool SkipEscape(const char*& at) {
  switch (at[1]) {
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't':
      at += 2;
      return true;
    case 'u':
      at += 2;
      for (const char* end = at + 4; at != end; ++at) {
        const char letter = static_cast<char>(*at | 0x20);
        if ((*at < '0' || *at > '9') && (letter < 'a' || letter > 'f')) return false;
      }
      return true;
    default:
      ++at;
      return false;
  }
}

HWY_INLINE bool SkipString(const char*& at, bool& escaped) {
  const char* unicode = nullptr;  // Where the text stops being ASCII.
  at = PlainTextEnd(at + 1);
  while (HWY_UNLIKELY(*at != '"')) {
    if (*at == '\\') {
      escaped = true;
      if (at[1] == '"' && unicode == nullptr) {
        at = QuotingTextEnd(at);
        continue;
      }
      if (!SkipEscape(at)) return false;
    } else if (static_cast<int8_t>(*at) < 0) {
      unicode = at;
    } else {
      return false;
    }
    // Dense escapes are common: some producers write all that is not ASCII so.
    if (*at != '\\') at = unicode != nullptr ? UnicodeTextEnd(at) : PlainTextEnd(at);
  }
  if (HWY_UNLIKELY(unicode != nullptr) && !IsUtf8({unicode, at})) {
    at = unicode;
    return false;
  }
  ++at;
  return true;
}

HWY_INLINE bool SkipDigits(const char*& at) {
  const char* first = at;
  at = DigitsEnd(at);
  return at != first;
}

HWY_INLINE bool SkipNumber(const char*& at) {
  if (HWY_UNLIKELY(*at == '-')) ++at;
  const char* first = at;
  if (HWY_UNLIKELY(!SkipDigits(at))) return false;
  if (HWY_UNLIKELY(*first == '0' && at - first > 1)) return false;
  if (*at == '.') {
    ++at;
    if (!SkipDigits(at)) return false;
  }
  if (HWY_LIKELY((*at | 0x20) != 'e')) return true;
  at += at[1] == '+' || at[1] == '-' ? 2 : 1;
  return SkipDigits(at);
}

HWY_INLINE bool SkipExactly(const char*& at, std::string_view word) {
  if (HWY_UNLIKELY(std::memcmp(at, word.data(), word.size()) != 0)) {
    at = std::mismatch(word.begin(), word.end(), at).second;
    return false;
  }
  at += word.size();
  return true;
}

// A boolean or null.
HWY_INLINE bool SkipWord(const char*& at) {
  if (*at == 'n') return SkipExactly(at, "null");

  return *at == 'f' ? SkipExactly(at, "false") : SkipExactly(at, "true");
}

HWY_INLINE bool SkipScalar(const char*& at) {
  bool escaped = false;
  if (*at == '"') return SkipString(at, escaped);
  return *at <= '9' ? SkipNumber(at) : SkipWord(at);
}

HWY_INLINE void SkipAnyBlanks(const char*& at) {
  if (HWY_UNLIKELY(*at <= ' ')) at = SkipBlanks(at);
}

HWY_INLINE bool SkipMemberName(const char*& at) {
  bool escaped = false;
  if (*at != '"' || !SkipString(at, escaped)) return false;
  SkipAnyBlanks(at);
  if (*at != ':') return false;
  SkipAnyBlanks(++at);
  return true;
}

// Any value, inside at most `max_depth` arrays and objects of its own.
// NOLINTNEXTLINE(readability-function-cognitive-complexity): the grammar as one state machine.
HWY_NOINLINE inline JsonScan ScanValue(const char* at, size_t max_depth) {
  std::array<char, kMaxJsonDepth> closers;  // NOLINT(*-member-init): written before each read.
  size_t depth = 0;
  for (;;) {
    if (*at == '{' || *at == '[') {
      if (depth == max_depth) return {at, false, true};
      const char closer = *at == '{' ? '}' : ']';
      SkipAnyBlanks(++at);
      if (*at != closer) {
        closers[depth++] = closer;
        if (closer == '}' && !SkipMemberName(at)) return {at, false, false};
        continue;
      }
      ++at;
    } else if (!SkipScalar(at)) {
      return {at, false, false};
    }
    for (;; ++at, --depth) {
      if (depth == 0) return {at, true, false};
      SkipAnyBlanks(at);
      if (*at != closers[depth - 1]) break;
    }
    if (*at != ',') return {at, false, false};
    SkipAnyBlanks(++at);
    if (closers[depth - 1] == '}' && !SkipMemberName(at)) return {at, false, false};
  }
}

}  // namespace tailrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
