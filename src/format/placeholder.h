#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace tailrace {

// Recognises what Debezium sends in place of an unchanged TOAST or LOB value, for each type.
class Placeholder {
 public:
  static constexpr std::string_view kDefaultText = "__debezium_unavailable_value";

  enum class Form : uint8_t {
    kText,
    kBytes,
    kMapInText,
    kMap,
    kTexts,
    kBytesList,
    kNumbers,
    kUuids
  };

  // Recognises nothing.
  Placeholder() = default;
  explicit Placeholder(std::string_view text);

  // `value` is JSON, and padded.
  [[nodiscard]] bool Is(std::string_view value) const {
    return (starts_[SecondByte(value)] & FirstByteBit(value)) != 0 && IsAnyForm(value);
  }

  [[nodiscard]] const std::string& form(Form form) const {
    return forms_[static_cast<size_t>(form)];
  }

  // The forms for a text column and a bytes column, as padded JSON.
  [[nodiscard]] std::string_view text() const { return text_.view(); }
  [[nodiscard]] std::string_view bytes() const { return bytes_.view(); }

 private:
  static uint8_t FirstByteBit(std::string_view value) { return 1 << ((value.front() >> 4) & 7); }
  static uint8_t SecondByte(std::string_view value) { return *(value.data() + 1); }
  [[nodiscard]] bool IsAnyForm(std::string_view value) const;

  std::vector<std::string> forms_;  // In the order of Form.
  Buffer text_;
  Buffer bytes_;
  std::array<uint8_t, 256> starts_{};  // Two bytes rule out nearly every other value.
};

}  // namespace tailrace
