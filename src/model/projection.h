#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "model/schema.h"

namespace tailrace {

// What the steps make of a schema: all that an encoder needs to know about them.
struct Projection {
  struct Output {
    static constexpr uint32_t kNotLoaded = std::numeric_limits<uint32_t>::max();

    std::string name;
    Type type;
    uint32_t cell = kNotLoaded;  // Its place among the cells of a batch's row.
    bool dropped = false;
    bool rewritten = false;
    bool masked = false;
    bool assumed_unchanged = false;  // An old row that lacks it borrows the new row's.

    [[nodiscard]] bool loaded() const { return cell != kNotLoaded; }
  };

  TableName table;
  // The schema's columns, then any that a step names and the message does not hold.
  std::vector<Output> columns;
  std::vector<ColumnIndex> key;
  uint32_t cells = 0;  // How many columns are loaded.
  uint32_t shards = 0;
  bool key_replaced = false;
  bool split = false;
  // Such a step selects the table, even if this message gives it nothing to do.
  bool hides_rows = false;
  bool hides_values = false;
};

}  // namespace tailrace
