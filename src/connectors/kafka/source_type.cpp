#include "config/fields.h"
#include "connectors/connectors.h"
#include "connectors/kafka/source.h"

namespace tailrace {
namespace {

class KafkaSourceType final : public SourceType {
 public:
  void Declare(config::Options& options) override {
    options_.client.Declare(options);
    options.Required(
        "topics",
        config::Each("patterns", [this](const auto& item) { options_.topics.Add(item.Text()); }),
        "The topics to read. A legal topic name stands for itself, and anything else is a pattern "
        "for whole names.");
    options.Required("group", config::NonEmptyText(options_.group),
                     "The consumer group, which keeps the position. Instances with the same group "
                     "share the partitions.");
  }

  [[nodiscard]] Traits traits() const override {
    return {.live = true, .frames = true, .consumer_group = true, .name = options_.group};
  }

  [[nodiscard]] std::unique_ptr<Source> Open(const SourceContext& context) const override {
    return kafka::OpenSource(options_, context);
  }

 private:
  kafka::SourceOptions options_;
};

}  // namespace

SourceType* TailraceMakeSource() { return new KafkaSourceType(); }

}  // namespace tailrace
