#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "base/names.h"
#include "model/schema.h"

namespace tailrace {

// What an old row really holds besides the key.
struct OldRows {
  bool full = false;
  std::vector<std::string> columns;
};

// What a database's catalog says of a table, as it was for some of its messages. Each row of such
// a message lists every column. An update has an old row only if that is full, or if one of its
// real columns changed.
struct TableFacts {
  std::vector<std::string> key;
  OldRows old_rows;
  NameMap<Type> types;  // For messages with no schema block.
  bool insert_only = false;
  // As in Schema.
  std::vector<TableName> ancestors;
  bool starts_copy = false;
  uint32_t id = 0;
};

// A source adds facts, and the workers look them up by the number in a message.
class FactBook {
 public:
  [[nodiscard]] uint32_t Add(TableFacts facts) {
    const std::scoped_lock lock(mutex_);
    facts_.push_back(std::move(facts));
    return static_cast<uint32_t>(facts_.size() - 1);
  }

  [[nodiscard]] const TableFacts& operator[](uint32_t number) const {
    const std::scoped_lock lock(mutex_);
    return facts_.at(number);
  }

 private:
  mutable std::mutex mutex_;
  std::deque<TableFacts> facts_;
};

}  // namespace tailrace
