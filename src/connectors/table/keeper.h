#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/position.h"
#include "sink/sink_type.h"
#include "table/storage.h"

// A source's position, as marks beside the tables that it fills:
//
//   NAME/position, NAME/history  As JSON, in the forms of the state folder.
//   NAME/TOPIC/PARTITION         For a consumer group: the next offset, a space, and the memo.

namespace tailrace::table {

// Throws ConfigError if the database has lost what the position stands for, and the source cannot
// give it again.
void Recall(Storage& storage, Keeping& keeping);
[[nodiscard]] std::vector<KeptOffset> RecallOffsets(Storage& storage, const Keeping& keeping);

class Keeper {
 public:
  Keeper(Storage& storage, const Keeping& keeping);

  // In the storage's transaction. Throws an Outage if another run has moved the position, since
  // this one's rows would then be there twice.
  void Keep(const Position& position);

 private:
  void Move(const std::string& mark, std::optional<std::string>& kept, const std::string& value);

  Storage& storage_;
  const Keeping& keeping_;
  std::optional<std::string> position_;
  std::optional<std::string> history_;
};

}  // namespace tailrace::table
