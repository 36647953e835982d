#include "json/relaxed.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "base/fail.h"
#include "json/strings.h"
#include "kernels/json.h"
#include "kernels/marks.h"

namespace tailrace::json {
namespace {

using kernels::SkipBlanks;

bool IsControl(char c) { return static_cast<unsigned char>(c) < ' '; }

// Copies the runs between quotes, backslashes and control characters, and decides on each of those.
class Requoter {
 public:
  Requoter(std::string_view text, Leniency leniency, char* out)
      : text_(text), leniency_(leniency), marks_(text, kSpecial), out_(out) {}

  // The end of the result, or null if the text has no string to mend.
  char* Run() {
    for (size_t at = Next(); at < text_.size(); at = Next()) {
      const char c = text_[at];
      const bool is_unicode = leniency_.unicode_prefix && HasPrefix(at);
      if (c == '\'' || (c == '"' && is_unicode)) {
        if (!is_unicode) RequirePlain(at);
        Replace(at - (is_unicode ? 1 : 0), at + 1, "\"");
        TakeString(c, is_unicode);
        mended_ = true;
      } else if (c == '"') {
        TakeString(c, /*is_unicode=*/false);
      } else if (IsControl(c)) {
        Replace(at, at + 1, c == '\t' || c == '\r' ? " " : "");
      }
    }
    if (!mended_) return nullptr;
    Replace(text_.size(), text_.size(), "\n");
    return out_;
  }

 private:
  static constexpr kernels::ByteSet kSpecial{{'"', '\'', '\\', '\\', '\\', '\\'}, ' '};

  size_t Next() {
    size_t at = marks_.Next();
    while (at < judged_) at = marks_.Next();
    return at;
  }

  void Replace(size_t begin, size_t end, std::string_view with) {
    out_ =
        std::ranges::copy(with, std::copy(text_.data() + copied_, text_.data() + begin, out_)).out;
    judged_ = copied_ = end;
  }

  // Whether the `u` before a quote is a token of its own.
  [[nodiscard]] bool HasPrefix(size_t quote) const {
    if (quote == copied_ || (text_[quote - 1] | 0x20) != 'u') return false;
    return quote == 1 || std::string_view("{[,: \t").find(text_[quote - 2]) != std::string::npos;
  }

  void RequirePlain(size_t quote) const {
    if (HasPrefix(quote)) Fail("invalid JSON: a string starts with u. Set enable_unicode_parsing");
    if (leniency_.single_quotes) return;
    Fail("invalid JSON: a string has single quotes. Set enable_single_quote_parsing");
  }

  void TakeString(char quote, bool is_unicode) {
    for (size_t at = Next(); at < text_.size(); at = Next()) {
      const char c = text_[at];
      if (c == quote) {
        if (c != '"') Replace(at, at + 1, "\"");
        return;
      }
      if (c == '\\') {
        TakeEscape(at, is_unicode);
      } else if (c == '"') {
        Replace(at, at + 1, R"(\")");
      } else if (c != '\'') {
        ReplaceByCode(at, at + 1, c);
      }
    }
  }

  // JSON's own escapes stay, and so do unknown ones, for the parser to refuse.
  void TakeEscape(size_t at, bool is_unicode) {
    const std::string_view letter = text_.substr(at + 1, 1);
    judged_ = at + 1 + letter.size();
    if (letter != "'" && letter != "x" && letter != "U") return;
    // Python puts a text that holds an apostrophe in double quotes.
    mended_ = true;
    if (letter == "'") {
      Replace(at, at + 2, "'");
      return;
    }
    const size_t width = letter == "x" ? 2 : 8;
    const std::string_view digits = text_.substr(at + 2, width);
    uint32_t code = 0;
    const char* end = std::from_chars(digits.begin(), digits.end(), code, 16).ptr;
    if (end != digits.begin() + width || code > 0x10ffff) {
      Fail("invalid JSON: an escape is malformed");
    }
    if (letter == "x" && code >= 0x80 && !is_unicode) {
      Fail(R"(a string with no u has a \x escape outside ASCII, so its encoding is not known)");
    }
    ReplaceByCode(at, at + 2 + width, code);
  }

  void ReplaceByCode(size_t begin, size_t end, char32_t code) {
    Replace(begin, end, "");
    out_ = code > 0xffff ? EncodeUtf8(code, out_)
                         : fmt::format_to(out_, "\\u{:04x}", static_cast<uint32_t>(code));
  }

  std::string_view text_;
  Leniency leniency_;
  kernels::Marks marks_;
  char* out_;
  bool mended_ = false;
  size_t copied_ = 0;
  size_t judged_ = 0;  // Marks before this are part of an escape.
};

// Of a value that need not be valid, by its strings and brackets alone. Null if it never closes.
const char* EndOfBrackets(std::string_view text) {
  size_t depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return text.data() + at + 1;
    }
  }
  return nullptr;
}

void ListElements(const char* array, std::vector<std::string_view>& elements) {
  for (const char* at = SkipBlanks(array + 1); *at != ']';) {
    at = SkipBlanks(elements.emplace_back(at, kernels::ScanJson(at).end).end());
    if (*at == ',') at = SkipBlanks(at + 1);
  }
}

}  // namespace

std::string_view Requote(std::string_view line, Leniency leniency, Arena& arena) {
  // Text with a quote or a closing bracket may be the rest of a message, and is not dropped.
  const auto* first = std::ranges::find_first_of(line, std::string_view("{[]}'\""));
  if (first == line.end() || (*first != '{' && *first != '[')) return line;
  const std::string_view text(first, line.end() - 1);
  // A control character takes six bytes.
  static thread_local Arena room;
  room.Rewind();
  char* const out = room.Allocate(6 * text.size() + 1).data();
  const char* end = Requoter(text, leniency, out).Run();
  return end == nullptr ? line : arena.Copy({out, end});
}

bool SplitDocuments(std::string_view line, std::vector<std::string_view>& documents) {
  documents.clear();
  const char* const line_end = line.end() - 1;
  const char* at = SkipBlanks(line.data());
  bool has_array = false;
  while (*at == '{' || *at == '[') {
    const kernels::JsonScan scan = kernels::ScanJson(at);
    const char* end = scan.valid ? scan.end : EndOfBrackets({at, line_end});
    if (end == nullptr) end = line_end;
    if (scan.valid && *at == '[') {
      has_array = true;
      ListElements(at, documents);
    } else {
      documents.emplace_back(at, end);
    }
    // With a blank between them, they may as well be a key and its value.
    at = end;
  }
  if (SkipBlanks(at) == line_end && (has_array || documents.size() > 1)) return true;
  documents.clear();
  return false;
}

}  // namespace tailrace::json
