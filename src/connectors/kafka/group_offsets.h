#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "connectors/kafka/handles.h"
#include "service/position.h"

// What a commit needs, whether the source makes it or a sink's transaction does.

namespace tailrace::kafka {

// What Position::membership points to.
struct Membership {
  std::string cluster;  // Empty if the brokers give no id.
  Handle<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy> group;
};

[[nodiscard]] inline PartitionList ToCommit(std::span<const Position::Offset> offsets,
                                            const std::string& memo_ending = {}) {
  PartitionList list;
  for (const auto& [partition, next, history, previous] : offsets) {
    const std::string memo = history + memo_ending;
    PartitionList::Entry& entry = list.Add(partition->topic.c_str(), partition->number, next);
    if (memo.empty()) continue;
    entry.metadata = rd_kafka_mem_malloc(nullptr, memo.size());  // The list frees it.
    entry.metadata_size = memo.size();
    std::ranges::copy(memo, static_cast<char*>(entry.metadata));
  }
  return list;
}

}  // namespace tailrace::kafka
