#pragma once

#include <cstdint>

namespace tailrace {

// What an incoming message does.
enum class Operation : uint8_t {
  kInsert,
  kUpdate,
  kDelete,
  kTombstone,
  kTruncate,
  kNotice,     // Of a table as a whole, such as the start of its snapshot. It changes no row.
  kMarker,     // A heartbeat or a transaction's boundary.
  kStatement,  // DDL or a logical message: free text, which could repeat anything.
  kEmpty,      // A tombstone without its key, which says nothing.
};

[[nodiscard]] constexpr bool HasOldRow(Operation operation) {
  return operation >= Operation::kUpdate && operation <= Operation::kTombstone;
}

[[nodiscard]] constexpr bool HasNewRow(Operation operation) {
  return operation <= Operation::kUpdate;
}

// The events that can be made from one incoming message.
enum class Rendering : uint8_t {
  kSame,
  kUpdateWithoutOldRow,
  kInsert,  // Of an update's new row.
  kDelete,  // Of an update's old row.
  kKeyOnlyDelete,
  kTombstone,
};

inline constexpr int kRenderings = 6;

}  // namespace tailrace
