#pragma once

#include <optional>
#include <string_view>

#include "base/arena.h"
#include "base/base64.h"
#include "base/names.h"
#include "model/cast.h"
#include "table/definition.h"

namespace tailrace::stage {

// Throws the cause.
[[nodiscard]] inline table::Value Converted(table::Value value, const Cast& cast, Arena& arena) {
  const table::ValueType type = table::ColumnTypeOf(cast.type);
  // A stored value of bytes is their base64, whose length is not theirs.
  if (type == table::ValueType::kBytes && value.type == type) return value;
  const std::optional<std::string_view> text =
      cast.OfText(value.has_text() ? std::optional(arena.Copy(value.text)) : std::nullopt, arena);
  if (!text) return {};
  if (type == table::ValueType::kNull) return value;
  if (type == table::ValueType::kBytes) return {EncodeBase64(*text, arena), type};
  return table::Conform(*text, type, arena).value_or(table::Value{*text, table::ValueType::kText});
}

// By its name, or else without regard to case.
[[nodiscard]] inline const table::Column* ColumnNamed(const table::Definition& table,
                                                      std::string_view name) {
  if (const table::Column* exact = table.Find(name)) return exact;
  const auto found = std::ranges::find_if(table.columns, [&](const table::Column& column) {
    return EqualIgnoringCase(column.name, name);
  });
  return found == table.columns.end() ? nullptr : &*found;
}

}  // namespace tailrace::stage
