#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "format/encoding.h"
#include "format/layout.h"
#include "json/node.h"

namespace tailrace {

// What a format finds in the value of a message.
struct Change {
  Operation operation = Operation::kInsert;
  std::optional<TableName> table;  // Nothing, if the value does not say.
  Schema::Coverage coverage = Schema::Coverage::kComplete;
  json::Object before;
  json::Object after;
  bool insert_only = false;
  bool old_rows_hold_filler = false;
};

// A format knows nothing of steps. It gives the spans of a message their roles, and says how to
// write the message under a projection. Both happen once for each layout, never for each row.
struct Format {
  std::string_view name;
  bool has_placeholders;
  // Marks the holes of `layout.value`, apart from those of the rows. Throws if it is malformed.
  Change (*describe)(Layout& layout);
  void (*encode)(Encoding& out);
};

extern const Format kDebeziumFormat, kJsonFormat;

inline constexpr std::array kFormats = {&kDebeziumFormat, &kJsonFormat};

enum class Framing : uint8_t { kValue, kRecord };

}  // namespace tailrace
