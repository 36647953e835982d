#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/type.h"
#include "transform/binder.h"

namespace tailrace::stream_maps {

// What a table's schema says that flattening will make of a value.
struct Outline {
  enum class Fate : uint8_t { kUndeclared, kKept, kOpened };

  std::string name;
  Fate fate = Fate::kUndeclared;
  std::vector<Outline> members;  // If it is opened.
  Type type;
  // If the feed has JSON Schemas, these are for the flat row.
  std::string json_schema;
  bool required = false;

  [[nodiscard]] const Outline& Member(std::string_view member) const;
};

// One for each of the columns, which may be opened `depth` times.
[[nodiscard]] std::vector<Outline> OutlinesOf(const std::vector<ColumnIndex>& columns, size_t depth,
                                              const Binder& binder);

}  // namespace tailrace::stream_maps
