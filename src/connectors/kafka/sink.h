#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/kafka/client_settings.h"
#include "connectors/kafka/topic_admin.h"
#include "sink/name_template.h"
#include "sink/sink_type.h"

namespace tailrace::kafka {

struct SinkOptions {
  ClientSettings client;
  NameTemplate topic{""};
  std::optional<TopicRecipe> create_topics;
  bool exactly_once = false;
};

// What must stay the same when a sink is opened again after an outage.
struct SinkIdentity {
  std::string transactional_id;
  Topics partitions;  // A new count would move keys while their earlier messages are unread.
};

[[nodiscard]] std::unique_ptr<Sink> OpenSink(const SinkOptions& options, SinkIdentity& identity,
                                             const SinkContext& context);

}  // namespace tailrace::kafka
