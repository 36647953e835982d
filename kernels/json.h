#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace tailrace::kernels {

// How many arrays and objects may enclose a value: by default, and at most. Code that recurses
// over valid JSON has 4 KiB of a worker's stack for each level.
inline constexpr size_t kUsualJsonDepth = 512;
inline constexpr size_t kMaxJsonDepth = 1024;

struct JsonScan {
  const char* end;  // Past the value if it is valid, else at or just after the mistake.
  bool valid;
  bool too_deep;
};

// Validates the JSON value that starts at `text`: structure, numbers, escapes and UTF-8.
// A line feed or NUL ends the input, so one of them must follow, and then padding.
[[nodiscard]] JsonScan ScanJson(const char* text, size_t depth = kMaxJsonDepth);

struct JsonMember {
  std::string_view name;  // With its quotes.
  std::string_view value;
  bool name_escaped;
  bool value_escaped;  // Only for a string.
};

// Replaces `members` with those of a valid, padded object.
void ListMembers(const char* object, std::vector<JsonMember>& members);

// Skips the white space that JSON allows within one line.
[[nodiscard]] inline const char* SkipBlanks(const char* text) {
  while (*text == ' ' || *text == '\t' || *text == '\r') ++text;
  return text;
}

}  // namespace tailrace::kernels
