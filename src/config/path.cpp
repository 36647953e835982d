#include "config/path.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/bytes.h"
#include "base/names.h"

namespace tailrace::config {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Takes a character, an escape or a class.
std::string_view TakeAtom(std::string_view& text) {
  size_t size = text.front() == '\\' ? 2 : 1;
  if (text.front() == '[') size = std::min(text.find(']'), text.size()) + 1;
  const std::string_view atom = text.substr(0, size);
  text.remove_prefix(atom.size());
  return atom;
}

bool IsDot(std::string_view atom) { return atom == "." || atom == "\\." || atom == "[.]"; }

std::optional<char> Literal(std::string_view atom) {
  if (IsDot(atom)) return '.';
  const bool escaped = atom.size() == 2 && atom.front() == '\\' &&
                       std::isalnum(static_cast<unsigned char>(atom.back())) == 0;
  if (escaped || atom.find_first_of(kSpecialCharacters) == kNone) return atom.back();
  return std::nullopt;
}

bool EndsName(std::string_view rest) {
  return rest.empty() || rest.front() == '[' || IsDot(TakeAtom(rest));
}

// Splits at each `|` outside brackets.
std::vector<std::string_view> Alternatives(std::string_view text) {
  std::vector<std::string_view> alternatives;
  const char* start = text.data();
  for (int depth = 0; !text.empty();) {
    const std::string_view atom = TakeAtom(text);
    depth += (atom == "(" ? 1 : 0) - (atom == ")" ? 1 : 0);
    if (atom != "|" || depth != 0) continue;
    alternatives.emplace_back(start, atom.data());
    start = text.data();
  }
  alternatives.emplace_back(start, text.data());
  return alternatives;
}

}  // namespace

Path::Path(std::string_view pattern) {
  while (!pattern.empty()) {
    const std::string_view atom = TakeAtom(pattern);
    each = (atom == "[*]" || atom == "[]") && !text.empty() && EndsName(pattern);
    regex += each ? "[*]" : atom;
    if (!each) text += atom;
    has_position |= atom.size() == 3 && atom.front() == '[' && IsDigit(atom[1]);
    has_lone_dot |= each || (IsDot(atom) && pattern.substr(0, 1).find_first_of("*+?{") == kNone);
  }
  FindHeads();
}

void Path::FindHeads() {
  const std::string dotted = each ? text + '.' : text;
  for (std::string_view rest : Alternatives(dotted)) {
    if (rest.starts_with('^')) rest.remove_prefix(1);
    std::string start;
    while (!rest.empty()) {
      const std::optional<char> literal = Literal(TakeAtom(rest));
      if (!literal) break;
      start += *literal;
    }
    const size_t dot = start.rfind('.');
    if (dot != kNone && dot > 0) heads_.push_back(start.substr(0, dot + 1));
  }
}

bool Path::Enters(std::string_view column) const {
  return std::ranges::any_of(heads_, [&](std::string_view head) {
    return head.size() > column.size() && head[column.size()] == '.' && head.starts_with(column);
  });
}

bool Path::EntersIgnoringCase(std::string_view column) const {
  return std::ranges::any_of(heads_, [&](std::string_view head) {
    return head.size() > column.size() && head[column.size()] == '.' &&
           EqualIgnoringCase(head.substr(0, column.size()), column);
  });
}

}  // namespace tailrace::config
