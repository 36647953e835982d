#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tailrace {

// What a column's values mean, as far as that decides their text and their order.
struct Type {
  enum class Kind : uint8_t {
    kUnknown,  // Each value speaks for itself.
    kBoolean,
    kNumber,  // An integer or decimal of any size, with the feed's digits.
    kText,
    kDecimal,  // A number, but a string is Connect's base64 of the unscaled integer.
    kFloat,
    kDouble,
    kBytes,  // In base64.
    kDate,
    kTimestamp,
    kTimeOfDay,
    kInterval,
    kJson,
    kJsonInText,  // A string holds the JSON.
  };

  // For a time held as an integer that comes with no unit.
  static constexpr int32_t kNoUnit = -1;

  constexpr Type(Kind its_kind = Kind::kUnknown, int32_t its_scale = 0,
                 Kind its_element = Kind::kUnknown)
      : kind(its_kind), element(its_element), scale(its_scale) {}

  // In this order it fits a register, and it is passed for every value.
  Kind kind;
  Kind element;  // Of a kJson array whose elements are decoded into strings.
  // Decimal places, its own or its elements': of a number whose type fixes them, or of the second
  // that an integer time counts in.
  int32_t scale;

  // Reads a name as `source.tables.types` spells it.
  [[nodiscard]] static std::optional<Type> Parse(std::string_view name);
  // The names that Parse knows, for a message.
  [[nodiscard]] static std::string Names();

  [[nodiscard]] std::string Describe() const;

  bool operator==(const Type&) const = default;

  // Whether a value's text can differ from what the value alone would give.
  [[nodiscard]] bool is_logical() const { return kind > Kind::kText; }
};

}  // namespace tailrace
