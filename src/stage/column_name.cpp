#include "stage/column_name.h"

#include <unicode/translit.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/bytes.h"
#include "base/fail.h"
#include "base/names.h"

namespace tailrace::stage {
namespace {

// PostgreSQL's own columns.
constexpr std::array<std::string_view, 7> kReserved = {"oid",  "tableoid", "xmin", "cmin",
                                                       "xmax", "cmax",     "ctid"};

std::string InAscii(std::string_view name) {
  if (std::ranges::all_of(name, [](uint8_t byte) { return byte < 0x80; })) return std::string(name);
  static const std::unique_ptr<icu::Transliterator> kToAscii = [] {
    UErrorCode status = U_ZERO_ERROR;
    std::unique_ptr<icu::Transliterator> made(
        icu::Transliterator::createInstance("Any-Latin; Latin-ASCII", UTRANS_FORWARD, status));
    if (status > U_ZERO_ERROR) Fail("cannot spell a name in ASCII: {}", u_errorName(status));
    return made;
  }();
  icu::UnicodeString text = icu::UnicodeString::fromUTF8(name);
  kToAscii->transliterate(text);
  std::string ascii;
  text.toUTF8String(ascii);
  return ascii;
}

bool IsKept(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

}  // namespace

std::string StorageName(std::string_view name) {
  std::string clean;
  for (bool in_run = false; const char c : InAscii(name)) {
    if (IsKept(c) || !in_run) clean += IsKept(c) ? c : '_';
    in_run = !IsKept(c);
  }
  clean.erase(clean.find_last_not_of('_') + 1);
  clean.erase(0, clean.find_first_not_of('_'));
  const auto is_it = [&](std::string_view word) { return EqualIgnoringCase(word, clean); };
  return std::ranges::any_of(kReserved, is_it) ? clean + '_' : clean;
}

}  // namespace tailrace::stage
