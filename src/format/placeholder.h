#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tailrace {

// Recognises what Debezium sends in place of an unchanged TOAST or LOB value, for each type.
class Placeholder {
 public:
  static constexpr std::string_view kDefaultText = "__debezium_unavailable_value";

  // Recognises nothing.
  Placeholder() = default;
  explicit Placeholder(std::string_view text);

  // `value` is JSON, and not empty.
  [[nodiscard]] bool Is(std::string_view value) const {
    const bool possible = ((string_sizes_ >> (value.size() % 64)) & 1) != 0;
    return (possible || (value.front() | 0x20) == '{') && IsAnyForm(value);
  }

  // The form for a text column, as padded JSON.
  [[nodiscard]] std::string_view text() const {
    return std::string_view(padded_text_).substr(0, forms_.front().size());
  }

 private:
  [[nodiscard]] bool IsAnyForm(std::string_view value) const;

  std::vector<std::string> forms_;
  std::string padded_text_;
  uint64_t string_sizes_ = 0;  // A bit for the size, modulo 64, of each form that is a string.
};

}  // namespace tailrace
