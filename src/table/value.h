#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/arena.h"
#include "model/row.h"
#include "model/type.h"

namespace tailrace::table {

// What a value is, or what a column holds.
enum class ValueType : uint8_t {
  kNotSent,  // Only of a value: the stored one stays.
  kNull,     // Of a column: nothing is known of it.
  kBoolean,
  kInt16,
  kInt32,
  kInt64,
  kFloat,
  kDouble,
  kNumber,   // Of any size and precision.
  kDecimal,  // The same, and its digits are kept as they are written.
  kDate,
  kDateTime,
  kTimestamp,
  kTime,
  kInterval,
  kBytes,
  kJson,
  kText,
};

// A value has one text in every database, so any column can become text and lose nothing: `true`,
// digits, RFC 3339 in UTC, an ISO 8601 duration, or base64.
struct Value {
  std::string_view text;
  ValueType type = ValueType::kNull;

  [[nodiscard]] bool has_text() const { return type > ValueType::kNull; }
};

inline constexpr Value kUnsent = {{}, ValueType::kNotSent};

[[nodiscard]] constexpr bool IsInteger(ValueType type) {
  return type >= ValueType::kInt16 && type <= ValueType::kInt64;
}
[[nodiscard]] constexpr bool IsNumeric(ValueType type) {
  return type >= ValueType::kInt16 && type <= ValueType::kDecimal;
}
[[nodiscard]] constexpr bool HasDate(ValueType type) {
  return type >= ValueType::kDate && type <= ValueType::kTimestamp;
}

// The narrowest type that holds every value of both.
[[nodiscard]] ValueType Wider(ValueType a, ValueType b);

[[nodiscard]] std::string_view NameOf(ValueType type);

// The type of a column that a feed declares. kNull if each value speaks for itself.
[[nodiscard]] ValueType ColumnTypeOf(Type type);

// A feed's value in a column of that type. The result points into the value or the arena.
[[nodiscard]] Value ValueOf(const RowValue& value, ValueType column, Arena& arena);

// Text that people or CSV give for a value of that type, where empty text is NULL unless the type
// is text. Nothing, if it is no such value. A number may come back with a wider type.
[[nodiscard]] std::optional<Value> Conform(std::string_view text, ValueType type, Arena& arena);

}  // namespace tailrace::table
