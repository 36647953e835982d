#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "config/options.h"
#include "connectors/kafka/client.h"

namespace tailrace::kafka {

// The sink's `create_topics`.
struct TopicRecipe {
  uint32_t partitions = 0;
  uint32_t replication_factor = 0;  // 0 is the cluster's default.
  Properties config;

  void Declare(config::Options& options);
};

struct TopicFacts {
  int32_t partitions;
  // These are from its settings, if the cluster will tell.
  std::optional<size_t> largest_batch;
  bool compacted;
};

// Nothing if the topic is missing and there is no recipe. Waits for a cluster that is down.
[[nodiscard]] std::optional<TopicFacts> FindTopic(Client& client, rd_kafka_topic_t* topic,
                                                  const TopicRecipe* recipe);

}  // namespace tailrace::kafka
