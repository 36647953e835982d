#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "model/schema.h"

namespace tailrace {

inline constexpr std::string_view kNilUuid = "00000000-0000-0000-0000-000000000000";

// What the steps make of a schema: all that an encoder needs to know about them.
struct Projection {
  // A column, or a member inside one, whose name is then its dotted path.
  struct Output {
    enum class Shape : uint8_t { kScalar, kString, kArray, kObject };
    // Applies one step to the description of a member, or of an array's elements.
    // Returns whether the step goes on inside that.
    using MemberEdit = std::function<bool(Output& member, Shape shape)>;

    static constexpr uint32_t kNotLoaded = std::numeric_limits<uint32_t>::max();

    std::string name;
    Type type;
    uint32_t cell = kNotLoaded;  // Its place among the cells of a batch's row.
    bool dropped = false;
    bool rewritten = false;
    bool masked = false;
    bool lossy = false;              // Two values may have become one.
    bool assumed_unchanged = false;  // An old row that lacks it borrows the new row's.
    // What a schema must say of a rewritten column.
    bool retyped = false;   // It is a plain value of `type`, whatever it was.
    bool is_uuid = false;   // That value is the text of a UUID.
    bool nullable = false;  // It may be NULL or absent, whatever it was.
    bool emptied = false;   // It is always NULL.
    uint32_t width = 0;     // The most characters that a mask gives it, or 0 if that is not known.
    std::vector<MemberEdit> member_edits;

    [[nodiscard]] bool loaded() const { return cell != kNotLoaded; }

    void Retype(Type plain) {
      type = plain;
      rewritten = retyped = true;
      is_uuid = false;
      width = 0;
      member_edits.clear();
    }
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
