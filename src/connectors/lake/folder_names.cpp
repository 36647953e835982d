#include "connectors/lake/folder_names.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <utility>

#include "base/bytes.h"
#include "base/names.h"

namespace tailrace::lake {
namespace {

// File systems allow 255 bytes for a name and a value together.
constexpr size_t kLongestName = 80;
constexpr size_t kLongestValue = 160;

bool IsHigh(char c) { return (c & 0x80) != 0; }

// At most `size` bytes, of whole characters.
std::string_view Start(std::string_view text, size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

std::string Escaped(std::string_view value) {
  constexpr std::string_view kHiveEscapes = "\"#%'*/:=?\\{[]^\x7f";
  // Readers take these for NULL, or for the rest.
  bool is_reserved =
      value == kNullFolder || value == kOtherFolder || EqualIgnoringCase(value, "null");
  std::string escaped;
  for (const char c : value) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::exchange(is_reserved, false) || byte < ' ' ||
        kHiveEscapes.find(c) != std::string::npos) {
      escaped += fmt::format("%{:02X}", byte);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

std::string CleanName(std::string_view name) {
  std::string clean;
  for (const char c : Start(name, kLongestName)) {
    if (c >= 'A' && c <= 'Z') {
      clean += static_cast<char>(c - 'A' + 'a');
    } else if ((c >= 'a' && c <= 'z') || IsDigit(c) || IsHigh(c)) {
      clean += c;
    } else if (!clean.empty() && clean.back() != '_') {
      clean += '_';
    }
  }
  if (clean.ends_with('_')) clean.pop_back();
  return clean;
}

std::string FolderValue(std::string_view value) {
  std::string escaped = Escaped(value);
  if (escaped.size() <= kLongestValue) return escaped;
  // No escaped value has a `^`.
  constexpr size_t kKept = 40;
  return Escaped(Start(value, kKept)) + '^' + ShortHash(value);
}

std::string ShortHash(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace tailrace::lake
