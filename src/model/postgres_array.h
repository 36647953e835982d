#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace tailrace::postgres {

// Takes the element at the front. Nothing stands for NULL.
inline std::optional<std::string_view> TakeElement(std::string_view& text, char delimiter,
                                                   std::string& scratch) {
  if (text.front() != '"') {
    const char ends[] = {delimiter, '}', 0};
    const std::string_view element = text.substr(0, text.find_first_of(ends));
    text.remove_prefix(element.size());
    return element == "NULL" ? std::nullopt : std::optional(element);
  }
  scratch.clear();
  size_t at = 1;
  for (; at + 1 < text.size() && text[at] != '"'; ++at) {
    at += text[at] == '\\' ? 1 : 0;
    scratch += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return scratch;
}

// Reads an array's text, such as {{1,NULL},{"a b",c}}. It calls `on_mark` with JSON's bracket or
// comma, and `on_element` with an element's text or, for NULL, nothing. `scratch` holds a quoted
// element. False if the text is not an array.
template <typename OnMark, typename OnElement>
bool ReadArray(std::string_view text, char delimiter, std::string& scratch, const OnMark& on_mark,
               const OnElement& on_element) {
  text.remove_prefix(std::min(text.find('{'), text.size()));  // Its bounds, as in [0:1]={7,8}.
  size_t depth = 0;
  for (char last = ','; !text.empty();) {
    const char next = text.front();
    const bool after_value = last != ',' && last != '[';
    if (next == '}' ? last == ',' : (next == delimiter) != after_value) return false;
    if (next != delimiter && next != '{' && next != '}') {
      on_element(TakeElement(text, delimiter, scratch));
      last = '"';
      continue;
    }
    text.remove_prefix(1);
    last = next == delimiter ? ',' : static_cast<char>(next - '{' + '[');
    on_mark(last);
    depth += next == '{' ? 1 : 0;
    depth -= next == '}' ? 1 : 0;
    if (depth == 0) return text.empty();
  }
  return false;
}

}  // namespace tailrace::postgres
