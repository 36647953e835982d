#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/type.h"
#include "transform/binder.h"

namespace tailrace::shaping {

// How far a step takes values apart.
struct Reach {
  size_t depth = 0;
  // Meltano's way: arrays stay whole, and what stays nested becomes text.
  bool as_text = false;
};

[[nodiscard]] inline bool MayHoldObject(Type type) {
  return type.kind == Type::Kind::kUnknown || type.kind >= Type::Kind::kJson;
}

// What a table's schema says is inside a value.
struct Outline {
  enum class Fate : uint8_t { kUndeclared, kKept, kOpened };

  std::string name;
  Fate fate = Fate::kUndeclared;
  std::vector<Outline> members;  // If it is opened.
  std::vector<Outline> each;     // One, for an array's elements or a map's values.
  bool is_array = false;
  Type type;
  // If the feed has JSON Schemas, these are for the flat row.
  std::string json_schema;
  bool required = false;

  [[nodiscard]] bool says_nothing() const { return members.empty() && each.empty(); }
  [[nodiscard]] const Outline& Member(std::string_view member) const;
  // `types` names the members of an array's elements as if they were the array's.
  [[nodiscard]] const Outline& Element() const;
};

// One for each of the columns.
[[nodiscard]] std::vector<Outline> OutlinesOf(const std::vector<ColumnIndex>& columns, Reach reach,
                                              const Binder& binder);

}  // namespace tailrace::shaping
