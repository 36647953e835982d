#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "connectors/kafka/handles.h"
#include "service/position.h"

namespace tailrace::kafka {

// Writes Kafka's messages as lines in the `record` framing.
class RecordWriter {
 public:
  // The part of a line that all of a partition's messages share.
  [[nodiscard]] static std::string Opening(const Partition& partition);

  // Returns where in `out` the value starts. It is copied unchecked, for the workers to validate.
  static size_t Write(std::string_view opening, const rd_kafka_message_t& message, Buffer& out);

  // Why the line whose value starts at `value_start` is not JSON, if the message is to blame.
  [[nodiscard]] static std::optional<std::string> Flaw(std::string_view text, size_t value_start);
};

}  // namespace tailrace::kafka
