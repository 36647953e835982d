#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "model/cell.h"
#include "model/type.h"

namespace tailrace {

// Converts values to one column's type. A value that does not fit throws an Error that says how,
// without the value.
struct Cast {
  // Reads one of tailrace's names, such as `int32` or `decimal(12,2)`, or else one of Keboola's in
  // any letter case, such as `INTEGER` or `VARCHAR(20)`. `length` may give what brackets would.
  // With no name, values keep their type. Throws if either is wrong.
  [[nodiscard]] static Cast Parse(std::string_view name, std::string_view length = {});

  // The text of the converted value, or nothing for NULL. It points into `text`, which is padded,
  // or the arena. A time is RFC 3339 in UTC, a boolean is `true` or `false`, and bytes are raw.
  [[nodiscard]] std::optional<std::string_view> OfText(std::optional<std::string_view> text,
                                                       Arena& arena) const;
  // Converts a value, NULL or filler of type `from`.
  void Apply(Cell& cell, Type from, Arena& arena) const;

  // Equal casts have the same one.
  [[nodiscard]] std::string Rule() const;

  Type type;            // Of the results. A decimal with a fixed scale is a kDecimal.
  uint32_t length = 0;  // The most characters, bytes or digits, or 0 for any number.
  uint8_t bits = 0;     // Of an integer.
  bool is_unsigned = false;
  int32_t unit = Type::kNoUnit;  // The decimal places of the second that an integer time counts.
  uint8_t places = 9;            // Those that a time keeps.
  bool nullable = true;
  bool empty_is_null = false;
  bool exact = false;  // Rounding is an error, since the column tells rows apart.
};

}  // namespace tailrace
