#pragma once

#include <string>
#include <vector>

#include "transform/shaping/spreading.h"

namespace tailrace::shaping {

struct FlatRules : Spreading::Rules {
  std::string separator;
  // An update need not show which members its old row had.
  bool assumes_same_members = true;
};

// Replaces each of the columns that holds an object with a column for each value inside it. In a
// table whose rows never change, those take its place in the row.
void Flatten(const std::vector<ColumnIndex>& columns, const FlatRules& rules, Binder& binder);

}  // namespace tailrace::shaping
