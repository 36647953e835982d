#pragma once

#include <optional>
#include <string_view>

#include "base/arena.h"

// Bytes as hex digits, and as one character each (ISO 8859-1) in UTF-8.

namespace tailrace {

[[nodiscard]] inline std::optional<std::string_view> DecodeHex(std::string_view text,
                                                               Arena& arena) {
  const std::span<char> bytes = arena.Allocate(text.size() / 2);
  bool valid = text.size() % 2 == 0;
  const auto nibble = [&](unsigned char digit) {
    valid &= digit - unsigned{'0'} < 10 || (digit | 0x20U) - 'a' < 6;
    return (digit & 0xf) + 9 * (digit >> 6);
  };
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(nibble(text[2 * i]) << 4 | nibble(text[2 * i + 1]));
  }
  return valid ? std::optional(std::string_view(bytes.data(), bytes.size())) : std::nullopt;
}

[[nodiscard]] inline std::string_view EncodeHex(std::string_view bytes, Arena& arena) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* const text = arena.Allocate(2 * bytes.size()).data();
  char* out = text;
  for (const unsigned char byte : bytes) {
    *out++ = kDigits[byte >> 4];
    *out++ = kDigits[byte & 0xf];
  }
  return {text, out};
}

// `text` is UTF-8.
[[nodiscard]] inline std::optional<std::string_view> DecodeLatin1(std::string_view text,
                                                                  Arena& arena) {
  char* const bytes = arena.Allocate(text.size()).data();
  char* out = bytes;
  unsigned high_bits = 0;
  for (const unsigned char byte : text) {
    if (byte > 0xc3) return std::nullopt;
    if (byte >= 0xc0) {
      high_bits = byte << 6;
    } else {
      *out++ = static_cast<char>(byte < 0x80 ? byte : high_bits | (byte & 0x3f));
    }
  }
  return std::string_view(bytes, out);
}

[[nodiscard]] inline std::string_view EncodeLatin1(std::string_view bytes, Arena& arena) {
  char* const text = arena.Allocate(2 * bytes.size()).data();
  char* out = text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) *out++ = static_cast<char>(0xc0 | byte >> 6);
    *out++ = static_cast<char>(byte < 0x80 ? byte : byte & 0xbf);
  }
  return {text, out};
}

}  // namespace tailrace
