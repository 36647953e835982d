#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/arena.h"
#include "table/value.h"

namespace tailrace::table {

// The memory of all the rows that wait to be sent.
struct Backlog {
  Arena arena;
  size_t bytes = 0;
};

// One table's changes that wait to be sent, reduced to their net effect, so that they can be sent
// in bulk: first the deletes, and then the rest. Rows are NULL past their end.
class Pending {
 public:
  enum class Effect : uint8_t {
    kNone,  // A later change has undone it.
    kInsert,
    kUpdate,  // Its key is probably stored.
    kDelete,
  };

  struct Change {
    std::span<Value> row;
    Effect effect;
  };

  // The first `key_size` values of a row are its key. With none, a row is known by all of them.
  Pending(Backlog& backlog, size_t key_size) : backlog_(backlog), key_size_(key_size) {}

  // Copies the row.
  void Add(std::span<const Value> row, Effect effect);
  void Clear();

  [[nodiscard]] std::span<const Change> changes() const { return changes_; }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t change = 0;  // One more than its index.
  };

  [[nodiscard]] std::span<Value> Copy(std::span<const Value> row);
  [[nodiscard]] std::span<const Value> IdentityOf(std::span<const Value> row) const;
  [[nodiscard]] Slot& SlotOf(std::span<const Value> row);
  void Grow();
  void AddKeyed(std::span<const Value> row, Effect effect);
  void DeleteKeyless(std::span<const Value> row);

  Backlog& backlog_;
  size_t key_size_;
  std::vector<Change> changes_;
  std::vector<Slot> slots_;  // An open-addressed index of the latest change of each identity.
  size_t used_slots_ = 0;
  std::vector<uint32_t> twins_;  // Without a key: for each indexed change, the equal one before it.
};

}  // namespace tailrace::table
