#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sink/name_template.h"

namespace tailrace::kafka {

inline constexpr std::string_view kTopicNameRule =
    "a topic's name is 1 to 249 letters, digits, dots, underscores and hyphens";

[[nodiscard]] bool IsTopicName(std::string_view name);

struct TopicName {
  std::string name;
  std::string values;        // Two messages may share the topic only if these are equal.
  bool for_markers = false;  // It has a stand-in for a table, shard or topic.
};

[[nodiscard]] TopicName NameTopic(const NameTemplate& topic, const Destination& destination,
                                  uint32_t shard);

}  // namespace tailrace::kafka
