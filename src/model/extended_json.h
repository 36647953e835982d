#pragma once

#include "base/arena.h"
#include "model/cell.h"

namespace tailrace {

// The plain value that MongoDB's {"$numberLong": "7"}, {"$oid": …} or {"$date": …} stands for. Any
// other value stays as it is.
[[nodiscard]] Cell FromExtendedJson(const Cell& cell, Arena& arena);

}  // namespace tailrace
