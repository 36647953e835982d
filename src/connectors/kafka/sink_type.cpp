#include <re2/re2.h>

#include <random>

#include "base/fail.h"
#include "config/fields.h"
#include "connectors/connectors.h"
#include "connectors/kafka/sink.h"
#include "connectors/kafka/topic_name.h"

namespace tailrace {
namespace {

// Instances must not share an id, or each would shut the other out. It need not outlast a process:
// the group refuses the offsets of a member that was replaced, and so its transaction.
std::string NewTransactionalId() {
  std::random_device random;
  return fmt::format("tailrace-{:08x}{:08x}", random(), random());
}

class KafkaSinkType final : public SinkType {
 public:
  void Declare(config::Options& options) override {
    options_.client.Declare(options);
    options.Required("topic", {"text", "", [this](const auto& node) { ReadTopic(node.Text()); }},
                     "The topic to write. It may hold `{table}`, `{shard}` and `{topic}`.");
    const auto read_recipe = [this](const config::Node& node) {
      config::Section(options_.create_topics.emplace()).read(node);
    };
    options.Optional("create_topics", {"map", "", read_recipe},
                     "How to create a missing topic: `partitions`, and optionally "
                     "`replication_factor` and `config`. Without it, a missing topic is an error.");
    options.Optional("exactly_once", config::Flag(options_.exactly_once),
                     "Commits the output and a Kafka source's offsets in one transaction.");
  }

  void Validate(const config::Options& options) override {
    if (options_.client.Has("transactional.id") && !options_.exactly_once) {
      options.Report("properties", "the property transactional.id needs exactly_once: true");
    }
  }

  [[nodiscard]] Traits traits() const override {
    return {.queue = true,
            .names_shard = options_.topic.Has(NameTemplate::Name::kShard),
            .names_topic = options_.topic.Has(NameTemplate::Name::kTopic),
            .best = options_.exactly_once ? Guarantee::kTransaction : Guarantee::kAtLeastOnce};
  }

  [[nodiscard]] std::unique_ptr<Sink> Open(const SinkContext& context) const override {
    if (identity_.transactional_id.empty()) identity_.transactional_id = NewTransactionalId();
    return kafka::OpenSink(options_, identity_, context);
  }

 private:
  void ReadTopic(std::string text) {
    options_.topic = NameTemplate(text);
    RE2::GlobalReplace(&text, R"(\{\w+\})", "x");
    if (!kafka::IsTopicName(text)) throw Error(std::string(kafka::kTopicNameRule));
  }

  kafka::SinkOptions options_;
  mutable kafka::SinkIdentity identity_;
};

}  // namespace

SinkType* TailraceMakeSink() { return new KafkaSinkType(); }

}  // namespace tailrace
