#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tailrace {
class Buffer;
}

namespace tailrace::json {

// Writes the text that the inside of a valid JSON string stands for, which is never longer, and
// returns its end. Half a surrogate pair is valid JSON, and gets the three bytes of its number.
char* Unescape(std::string_view escaped, char* out);
[[nodiscard]] std::string Unescape(std::string_view escaped);
// Takes the string at the front of text that has not been validated, and writes what it stands for.
// `out` has room for all of the text. Nothing, with `text` at the mistake, if it is malformed.
// It need not be UTF-8.
[[nodiscard]] std::optional<std::string_view> TakeString(std::string_view& text, char* out);

enum class Escaping : uint8_t {
  kMinimal,
  kCanonical,  // Also <, >, &, U+2028 and U+2029, as Data Transfer does.
};

// Appends the inside of a JSON string.
void AppendEscaped(std::string_view text, std::string& out, Escaping style = Escaping::kMinimal);
// How many bytes at the front can be copied as they are under kMinimal.
[[nodiscard]] size_t PlainPrefix(std::string_view text);
[[nodiscard]] inline bool NeedsEscapes(std::string_view text) {
  return PlainPrefix(text) < text.size();
}

[[nodiscard]] std::string Quote(std::string_view text);
void AppendQuoted(std::string_view text, Buffer& out);

// Writes at most four bytes and returns their end.
char* EncodeUtf8(char32_t code, char* out);

}  // namespace tailrace::json
