#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/chunk.h"
#include "pipeline/job.h"
#include "pipeline/ledger.h"
#include "sink/sink.h"

namespace tailrace {

// An event that must reach each subtable or shard: a truncate, or a delete whose row could be in
// any. A worker encodes it once, with marks, since only the ordered stage knows the subtables.
class Broadcast {
 public:
  Broadcast(const Job& job, const Ledger& ledger, const Note& note,
            std::span<const Message> messages, Sink& sink, const Partition* origin);

  // Why the run must stop, if `on_truncate` does not say what to do instead.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

  // Stops, and returns false, when `write` does.
  bool ForEachCopy(const std::function<bool(const Message&)>& write) const;

 private:
  [[nodiscard]] bool is_truncate() const { return note_.kind == Note::Kind::kTruncate; }
  void FindSubtables(const Ledger::Table& table);
  [[nodiscard]] std::string Narrow(Sink& sink, const Partition* origin);
  [[nodiscard]] std::string Obstacle(const std::string& subtable, Sink& sink) const;
  bool ForEachShard(const Message& message, const std::string* subtable,
                    const std::function<bool(const Message&)>& write) const;

  const Job& job_;
  const Ledger& ledger_;
  const Note& note_;
  const Plan& plan_;
  std::span<const Message> messages_;
  std::vector<std::string> subtables_ = {""};
  bool lacks_subtables_ = false;
  uint32_t shards_ = 0;
  std::string obstacle_;
};

}  // namespace tailrace
