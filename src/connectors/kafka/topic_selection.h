#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/kafka/client.h"

namespace re2 {
class RE2;
}

namespace tailrace::kafka {

// The source's `topics`. Patterns are matched here, since librdkafka's have another syntax.
class TopicSelection {
 public:
  // A legal topic name stands for itself, and anything else is a pattern. Throws if it is neither.
  void Add(const std::string& text);

  [[nodiscard]] Topics Select(Topics all) const;
  // Throws for a name that is not among `all`, and warns of a pattern that matches none.
  void ReportMissing(const Topics& all, const Monitor& monitor) const;

  [[nodiscard]] bool has_patterns() const { return !patterns_.empty(); }

 private:
  std::vector<std::string> names_;
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
};

}  // namespace tailrace::kafka
