#include "json/strings.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "base/bytes.h"

namespace tailrace::json {
namespace {

constexpr std::string_view kLetters = "\"\\bfnrt";
constexpr std::string_view kMeanings = "\"\\\b\f\n\r\t";

char32_t Hex4(std::string_view escape) {
  uint32_t code = 0;
  std::from_chars(escape.data() + 2, escape.data() + 6, code, 16);
  return code;
}

bool MustEscape(char c) { return c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '; }

}  // namespace

char* EncodeUtf8(char32_t code, char* out) {
  int trailing = 0;
  for (const char32_t limit : {0x80, 0x800, 0x10000}) trailing += code >= limit ? 1 : 0;
  const unsigned lead = trailing == 0 ? 0 : 0xff80U >> trailing;
  *out++ = static_cast<char>(lead | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    *out++ = static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
  }
  return out;
}

char* Unescape(std::string_view escaped, char* out) {
  for (;;) {
    const std::string_view plain = escaped.substr(0, escaped.find('\\'));
    out = std::ranges::copy(plain, out).out;
    escaped.remove_prefix(plain.size());
    if (escaped.empty()) return out;
    if (escaped[1] != 'u') {
      const size_t letter = kLetters.find(escaped[1]);
      *out++ = letter == std::string_view::npos ? '/' : kMeanings[letter];
      escaped.remove_prefix(2);
      continue;
    }
    char32_t code = Hex4(escaped);
    escaped.remove_prefix(6);
    if (code >> 10 == 0xd800 >> 10 && escaped.starts_with("\\u") &&
        Hex4(escaped) >> 10 == 0xdc00 >> 10) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (Hex4(escaped) & 0x3ff);
      escaped.remove_prefix(6);
    }
    out = EncodeUtf8(code, out);
  }
}

std::string Unescape(std::string_view escaped) {
  std::string text(escaped.size(), '\0');
  text.resize(Unescape(escaped, text.data()) - text.data());
  return text;
}

void AppendEscaped(std::string_view text, std::string& out, Escaping style) {
  const bool canonical = style == Escaping::kCanonical;
  const auto append_code = [&](unsigned code) {
    fmt::format_to(std::back_inserter(out), "\\u{:04x}", code);
  };
  for (size_t i = 0; i < text.size(); ++i) {
    if (!canonical) {
      const size_t plain = PlainPrefix(text.substr(i));
      out += text.substr(i, plain);
      i += plain;
      if (i == text.size()) break;
    }
    const char c = text[i];
    if (MustEscape(c)) {
      if (const size_t letter = kMeanings.find(c); letter != std::string_view::npos) {
        out += {'\\', kLetters[letter]};
      } else {
        append_code(c);
      }
    } else if (canonical && (c == '<' || c == '>' || c == '&')) {
      append_code(c);
    } else if (canonical && c == '\xe2' &&
               (text.substr(i, 3) == "\u2028" || text.substr(i, 3) == "\u2029")) {
      i += 2;
      append_code(0x2028 + (text[i] & 1));
    } else if (c == '\xed' && i + 2 < text.size() && (text[i + 1] & 0x20) != 0) {
      // Half a surrogate pair goes back to the escape that it came from.
      append_code(0xd000 + ((text[i + 1] & 0x3f) << 6) + (text[i + 2] & 0x3f));
      i += 2;
    } else {
      out += c;
    }
  }
}

size_t PlainPrefix(std::string_view text) {
  constexpr uint64_t kEach = 0x0101'0101'0101'0101;
  const auto below = [](uint64_t word, uint8_t limit) { return (word - kEach * limit) & ~word; };
  size_t at = 0;
  for (; at + sizeof(uint64_t) <= text.size(); at += sizeof(uint64_t)) {
    const uint64_t word = LoadWord(text.data() + at);
    const auto equal = [&](uint8_t byte) { return below(word ^ (kEach * byte), 1); };
    if (((below(word, ' ') | equal('"') | equal('\\') | equal(0xed)) & (kEach * 0x80)) != 0) break;
  }
  while (at < text.size() && !MustEscape(text[at]) && text[at] != '\xed') ++at;
  return at;
}

std::string Quote(std::string_view text) {
  std::string quoted = "\"";
  AppendEscaped(text, quoted);
  return quoted + '"';
}

}  // namespace tailrace::json
