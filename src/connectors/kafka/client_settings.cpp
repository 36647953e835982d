#include "connectors/kafka/client_settings.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/names.h"
#include "config/fields.h"

namespace tailrace::kafka {
namespace {

// Properties that delivery rests on. Both columns are patterns.
struct Guard {
  const char* names;
  const char* allowed;  // Null if no value is.
  std::string_view reason;
};

constexpr const char* kOn = "true|t|1";
constexpr const char* kOff = "false|f|0";

constexpr auto kGuards = std::to_array<Guard>({
    {"bootstrap.servers|metadata.broker.list", nullptr, "use the key `brokers`"},
    {"group.id", nullptr, "use the source's key `group`"},
    {"allow.auto.create.topics", kOff,
     "a mistyped name would become a topic. Use the sink's `create_topics`"},

    {"enable.idempotence", kOn, "without it, a retry can reorder a key's messages"},
    {"enable.gapless.guarantee", nullptr, "it is on wherever it can be"},
    {"acks|request.required.acks", "all|-1", "anything but `all` can lose messages"},
    {"retries|message.send.max.retries", nullptr, "a message that is given up leaves a gap"},
    {"(message|delivery).timeout.ms", "0", "a message that times out leaves a gap"},
    {"partitioner", nullptr, "tailrace picks each partition, by shard or by Java's hash"},
    {"queuing.strategy", "fifo", "it would reorder messages"},
    {"delivery.report.only.error", kOff, "a position is confirmed only on delivery reports"},

    {"enable.auto.commit|auto.commit.enable|enable.auto.offset.store", kOff,
     "offsets would be committed before their output is delivered"},
    {"auto.offset.reset", "error|earliest|smallest|beginning",
     "it would pass over messages. Only `earliest` and `error` are allowed"},
    {"isolation.level", "read_committed", "changes from aborted transactions would be delivered"},
    {"enable.partition.eof", kOn, "offsets could not pass transaction markers"},
    {"partition.assignment.strategy", "((range|roundrobin)[, ]*)+",
     "only `range` and `roundrobin` are allowed. Before librdkafka 2.10, `cooperative-sticky` can "
     "resume from an old position or lose its assignment"},
    {"group.protocol", "classic", "a rebalance must hand over all partitions at once"},
});

void CheckGuards(const std::string& name, const std::string& value) {
  for (const Guard& guard : kGuards) {
    if (!RE2::FullMatch(name, guard.names)) continue;
    if (guard.allowed == nullptr) Fail("the property {} cannot be set: {}", name, guard.reason);
    if (!RE2::FullMatch(value, fmt::format("(?i){}", guard.allowed))) {
      Fail("the property {} cannot have this value: {}", name, guard.reason);
    }
  }
}

// librdkafka's own explanations quote the value, so they are not passed on.
void Set(rd_kafka_conf_t* conf, const std::string& name, const std::string& value) {
  std::array<char, 512> cause{};
  const rd_kafka_conf_res_t result =
      rd_kafka_conf_set(conf, name.c_str(), value.c_str(), cause.data(), cause.size());
  if (result == RD_KAFKA_CONF_OK) return;
  const std::string printable = Quoted(config::PrintableKey(name));
  if (result == RD_KAFKA_CONF_UNKNOWN) {
    Fail("librdkafka {} has no property {}", rd_kafka_version_str(), printable);
  }
  if (std::string_view(cause.data()).starts_with("Java ")) {
    Fail(
        "the property {} is for Java clients. librdkafka takes sasl.username, sasl.password, and "
        "PEM files such as ssl.ca.location",
        printable);
  }
  Fail("librdkafka {} does not accept this value for the property {}", rd_kafka_version_str(),
       printable);
}

}  // namespace

void ClientSettings::Declare(config::Options& options) {
  options.Required("brokers",
                   config::Each("addresses", [this](const auto& item) { ReadBrokers(item); }),
                   "Brokers to start from, as `host:port`: one, a list, or joined by commas.");
  const auto read_properties = [this](const config::Node& map) {
    for (const auto& entry : map.Entries()) {
      entry.first.Try([&] { ReadProperty(entry.first, entry.second); });
    }
  };
  options.Optional("properties", {"map", "", read_properties},
                   "librdkafka's properties, such as those for TLS and SASL. Any that could lose "
                   "or reorder messages is refused.");
}

void ClientSettings::ReadBrokers(const config::Node& item) {
  static const RE2 kAddresses(R"((\s*(\w+://)?([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?\s*(,|$))+)");
  std::string text = item.Text();
  if (!RE2::FullMatch(text, kAddresses)) Fail("expected host:port, or several joined by commas");
  std::erase_if(text, [](char c) { return c <= ' '; });
  brokers_.push_back(std::move(text));
}

void ClientSettings::ReadProperty(const config::Node& key, const config::Node& value) {
  const std::string name = key.Text();
  const std::string text = value.Text();
  // librdkafka takes a topic's properties with this prefix too.
  CheckGuards(name.starts_with("topic.") ? name.substr(6) : name, text);
  Set(Conf(rd_kafka_conf_new()).get(), name, text);
  properties_[name] = text;
}

Conf ClientSettings::Configure(const Properties& defaults) const {
  const Properties common = {
      {"bootstrap.servers", fmt::format("{}", fmt::join(brokers_, ","))},
      {"client.id", "tailrace"},
      {"allow.auto.create.topics", "false"},
      {"socket.nagle.disable", "true"},
      {"socket.keepalive.enable", "true"},
      {"reconnect.backoff.max.ms", "2000"},
      {"log_level", "4"},
      {"log.thread.name", "false"},
  };
  Conf conf(rd_kafka_conf_new());
  for (const Properties* layer : {&common, &defaults, &properties_}) {
    for (const auto& [name, value] : *layer) Set(conf.get(), name, value);
  }
  return conf;
}

std::string ClientSettings::WithoutSecrets(std::string text) const {
  static const RE2 kSecret("password|secret|passphrase|key.pem|oauthbearer.config");
  for (const auto& [name, value] : properties_) {
    if (!value.empty() && RE2::PartialMatch(name, kSecret)) {
      RE2::GlobalReplace(&text, RE2::QuoteMeta(value), "[hidden]");
    }
  }
  return text;
}

}  // namespace tailrace::kafka
