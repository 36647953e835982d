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
    kBytes,
    kDate,
    kTimestamp,
    kTimeOfDay,
    kInterval,
    kJson,
    kJsonInText,  // A string holds the JSON.
  };

  // How the feed writes what JSON has no one way for.
  enum class Spelling : uint8_t {
    kConnect,
    kPostgres,  // Its own texts: bytes in hex, arrays in braces.
    kMysql,     // Bytes are one character each.
    kMongodb,   // Extended JSON.
  };

  // What another format needs besides, to name the type.
  enum class Variety : uint8_t { kAny, kInt16, kInt32, kInt64, kUint64, kReal, kDouble, kLocal };

  // For a time held as an integer that comes with no unit.
  static constexpr int32_t kNoUnit = -1;

  constexpr Type(Kind its_kind = Kind::kUnknown, int32_t its_scale = 0,
                 Kind its_element = Kind::kUnknown)
      : kind(its_kind), element(its_element), scale(its_scale) {}

  constexpr Type(Kind its_kind, Variety its_variety, int32_t its_scale = 0)
      : kind(its_kind), element(Kind::kUnknown), variety(its_variety), scale(its_scale) {}

  // In this order it fits a register, and it is passed for every value.
  Kind kind;
  Kind element;  // Of a kJson array whose elements must be decoded.
  Spelling spelling = Spelling::kConnect;
  Variety variety = Variety::kAny;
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
