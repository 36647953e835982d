#pragma once

#include <postgres_ext.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/type.h"

namespace tailrace::postgres {

// How values are written: for people, or as Debezium does under a schema block.
enum class Dialect : uint8_t { kPlain, kConnect };

// A PostgreSQL type, as far as it decides what is written. A domain is its base type.
struct ColumnType {
  enum class Kind : uint8_t {
    kText,  // And any type that is not listed here.
    kBoolean,
    kInt16,
    kInt32,
    kInt64,
    kFloat,
    kDouble,
    kDecimal,
    kFreeDecimal,  // Each value has its own scale.
    kMoney,
    kBytes,
    kBits,
    kUuid,
    kJson,
    kXml,
    kEnum,
    kDate,
    kTime,
    kZonedTime,
    kTimestamp,
    kZonedTimestamp,
    kInterval,
  };

  Kind kind = Kind::kText;  // Of an array, its elements'.
  int32_t scale = 0;        // Decimal places, of a decimal or of a time's seconds.
  int32_t length = 0;       // A decimal's digits, or a bit string's bits.
  std::string labels;       // An enum's, joined by commas.
  char delimiter = 0;       // Between the elements, if it is an array.

  // Nothing if the catalog must be asked.
  [[nodiscard]] static std::optional<ColumnType> OfBuiltIn(Oid type, int32_t modifier);

  [[nodiscard]] bool is_array() const { return delimiter != 0; }
  [[nodiscard]] bool counts_millis() const { return scale <= 3; }

  // Its members of a Connect schema, without the braces and the field's name.
  [[nodiscard]] std::string ConnectSchema(bool optional) const;
  // What steps take its values for.
  [[nodiscard]] Type Meaning() const;
  // PostgreSQL's text of the value that serves as filler.
  [[nodiscard]] std::string_view Zero() const;
  // The JSON for an unchanged TOAST value, or nothing if none would fit the column's schema.
  [[nodiscard]] std::string Placeholder(Dialect dialect) const;
  // Whether Connect's decimals lack this value, which is then written as null.
  [[nodiscard]] bool IsBeyondConnect(std::string_view text) const;
};

}  // namespace tailrace::postgres
