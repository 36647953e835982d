#pragma once

#include <cstdint>
#include <string_view>

namespace tailrace {

// One column of one row image. It points at a padded JSON value, in the input or in an arena:
// JSON is how values are spelt between a decoder and an encoder, whatever the wire format.
struct Cell {
  enum class State : uint8_t {
    kValue,
    kNull,
    kNotSent,  // Absent, or a placeholder for an unchanged value.
    kFiller,   // Looks like a value or NULL, but the producer made it up.
  };

  enum class Origin : uint8_t {
    kOwnRow,
    kFilledIn,  // The row left it out as unchanged, and the old row or the key has it.
    kAssumed,   // The old row lacks it, and a step may assume that it is unchanged.
  };

  const char* data = nullptr;
  uint32_t size = 0;
  State state = State::kNotSent;
  Origin origin = Origin::kOwnRow;
  bool escaped = false;  // A string that holds a backslash.
  bool absent = false;   // It counts as null, but the row lacks the field.

  [[nodiscard]] std::string_view json() const { return {data, size}; }
  [[nodiscard]] bool is_string() const { return *data == '"'; }
  [[nodiscard]] bool is_nested() const { return *data == '{' || *data == '['; }
  [[nodiscard]] bool is_boolean() const { return *data == 't' || *data == 'f'; }
  [[nodiscard]] bool is_number() const { return *data >= '-' && *data <= '9'; }

  // Whether anything may be decided on it.
  [[nodiscard]] bool known() const { return state <= State::kNull; }

  // Whether there is something to mask or convert.
  [[nodiscard]] bool has_content() const {
    return state == State::kValue || (state == State::kFiller && *data != 'n');
  }

  void Replace(std::string_view value, bool has_escapes) {
    data = value.data();
    size = static_cast<uint32_t>(value.size());
    escaped = has_escapes;
  }
};

}  // namespace tailrace
