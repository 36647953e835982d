#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "model/schema.h"

namespace tailrace {

// A step is known by its position in the chain.
using StepIndex = uint16_t;

inline constexpr StepIndex kNoStep = std::numeric_limits<StepIndex>::max();

inline constexpr uint32_t kNoShard = std::numeric_limits<uint32_t>::max();
inline constexpr uint32_t kEveryShard = kNoShard - 1;

// An event for every subtable or shard is encoded once, with these bytes where the name and the
// number go. JSON never holds them, and the ordered stage fills them in.
inline constexpr char kEverySubtableMark = '\x01';
inline constexpr char kEveryShardMark = '\x02';
// Where the last copy says that it ends its transaction, if it does.
inline constexpr char kCommitMark = '\x03';

// Where one row image belongs. Its key is in the key columns.
struct Route {
  // What splitting adds to the table's name, escaped for a JSON string and padded.
  std::string_view subtable;
  uint32_t shard = kNoShard;
  uint32_t failure = 0;   // One more than an index into the worker's failures.
  uint32_t sighting = 0;  // The same for its sightings.

  StepIndex dropped_by = kNoStep;
  // The step that needed `unknown_column` and did not have it.
  StepIndex doubted_by = kNoStep;
  ColumnIndex unknown_column = 0;
  bool undecided = false;  // That step may not guess, so the row has no place.
  bool guessed = false;    // A step went on without the row's own value.
  bool every_subtable = false;
  bool null_key = false;  // Its failure is a NULL in the key that `doubted_by` gives it.

  [[nodiscard]] bool dropped() const { return dropped_by != kNoStep; }
  [[nodiscard]] bool everywhere() const { return every_subtable || shard == kEveryShard; }
};

}  // namespace tailrace
