#pragma once

#include <memory>
#include <string>

#include "connectors/kafka/client_settings.h"
#include "connectors/kafka/topic_selection.h"
#include "source/source_type.h"

namespace tailrace::kafka {

struct SourceOptions {
  ClientSettings client;
  TopicSelection topics;
  std::string group;
};

[[nodiscard]] std::unique_ptr<Source> OpenSource(const SourceOptions& options,
                                                 const SourceContext& context);

}  // namespace tailrace::kafka
