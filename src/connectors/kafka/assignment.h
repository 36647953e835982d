#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/consumer.h"
#include "connectors/kafka/progress.h"
#include "source/source_type.h"

namespace tailrace::kafka {

// The partitions that a source reads now, and where each starts. It belongs to the thread that
// claims. Methods that return false have met an outage, and should be called again.
class Assignment {
 public:
  using Memos = std::vector<std::pair<const Partition*, std::string>>;

  // `saved` win over the group's offsets, unless an instance with other state has read on.
  Assignment(Consumer& consumer, SavedOffsets saved, const SourceContext& context)
      : consumer_(consumer), saved_(std::move(saved)), context_(context) {}

  // From now on, no partition is read past its present end.
  [[nodiscard]] bool EndHere(const Topics& topics);
  // Takes the partitions that the group offers, in place of the earlier ones.
  [[nodiscard]] bool Accept(const PartitionList& offered, Piece& piece, Memos& memos);
  // Takes every partition that it lacks, from its earliest offset, with no group.
  [[nodiscard]] bool TakeAll(const Topics& topics);

  // Null for a partition that is not assigned.
  [[nodiscard]] Lane* LaneOf(const rd_kafka_message_t& message);
  [[nodiscard]] bool finished() const;
  // Messages after the confirmed offsets. The ends are those of the last fetch, unless `ask`.
  [[nodiscard]] int64_t Lag(bool ask) const;

 private:
  Lane& Open(const PartitionList::Entry& start, bool has_siblings);
  [[nodiscard]] std::map<PartitionName, KeptOffset> Kept() const;
  [[nodiscard]] int64_t StartOf(const PartitionList::Entry& commit) const;
  [[nodiscard]] bool StartAtEarliest(PartitionList& starts);

  Consumer& consumer_;
  SavedOffsets saved_;
  const SourceContext& context_;
  std::optional<Offsets> ends_;
  std::map<PartitionName, Lane> lanes_;  // Never shrinks, since pieces point into it.

  // Messages come in runs from one partition.
  Lane* last_lane_ = nullptr;
};

}  // namespace tailrace::kafka
