#include "connectors/kafka/topic_admin.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "base/fail.h"
#include "base/names.h"
#include "config/fields.h"

namespace tailrace::kafka {
namespace {

constexpr auto kPause = std::chrono::milliseconds(50);

// Sends one request of the admin API, and waits for its result.
Event Request(Client& client, const auto& send) {
  const Handle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_ANY));
  std::array<char, 128> unused{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), client.timeout_ms(), unused.data(),
                                            unused.size());
  const Queue answers(rd_kafka_queue_new(client.get()));
  send(options.get(), answers.get());
  return Event(rd_kafka_queue_poll(answers.get(), -1));
}

Code CountPartitions(Client& client, rd_kafka_topic_t* topic, int32_t& count, int32_t& leader) {
  const rd_kafka_metadata_t* answer = nullptr;
  const Code code = rd_kafka_metadata(client.get(), 0, topic, &answer, client.timeout_ms());
  if (code != kNoError) return code;
  const Metadata metadata(answer);
  if (TopicsOf(metadata).empty()) return RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  const rd_kafka_metadata_topic_t& found = TopicsOf(metadata).front();
  count = found.partition_cnt;
  if (count > 0) leader = found.partitions[0].leader;
  return found.err == kNoError && count == 0 ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : found.err;
}

Code Create(Client& client, const char* name, const TopicRecipe& recipe) {
  std::array<char, 256> cause{};
  const int replicas =
      recipe.replication_factor == 0 ? -1 : static_cast<int>(recipe.replication_factor);
  const Handle<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(rd_kafka_NewTopic_new(
      name, static_cast<int>(recipe.partitions), replicas, cause.data(), cause.size()));
  if (!topic) Fail("cannot create the topic {}: {}", Quoted(name), cause.data());
  for (const auto& [key, value] : recipe.config) {
    rd_kafka_NewTopic_set_config(topic.get(), key.c_str(), value.c_str());
  }
  const Event answer = Request(client, [&](auto* options, auto* queue) {
    rd_kafka_NewTopic_t* one = topic.get();
    rd_kafka_CreateTopics(client.get(), &one, 1, options, queue);
  });
  if (const Code code = rd_kafka_event_error(answer.get()); code != kNoError) return code;
  size_t count = 0;
  const rd_kafka_topic_result_t* result = *rd_kafka_CreateTopics_result_topics(
      rd_kafka_event_CreateTopics_result(answer.get()), &count);
  const Code code = rd_kafka_topic_result_error(result);
  if (code == kNoError) {
    client.runtime().monitor.Info(fmt::format("created the topic {}", Quoted(name)));
  } else if (code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    return kNoError;  // Another instance was first.
  } else if (!MayPass(code)) {
    const char* detail = rd_kafka_topic_result_error_string(result);
    Fail("{}: cannot create the topic {} as `create_topics` says: {}", client.service(),
         Quoted(name), detail == nullptr ? rd_kafka_err2str(code) : detail);
  }
  return code;
}

// Many users may write to a topic and not describe it, so a refusal is no error.
Code ReadSettings(Client& client, const char* name, int32_t broker, TopicFacts& facts) {
  const Handle<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, name));
  const Event answer = Request(client, [&](auto* options, auto* queue) {
    rd_kafka_ConfigResource_t* one = resource.get();
    // Otherwise it waits for a controller, which not every cluster names.
    std::array<char, 128> unused{};
    if (broker >= 0)
      rd_kafka_AdminOptions_set_broker(options, broker, unused.data(), unused.size());
    rd_kafka_DescribeConfigs(client.get(), &one, 1, options, queue);
  });
  Code code = rd_kafka_event_error(answer.get());
  if (code == kNoError) {
    size_t count = 0;
    const rd_kafka_ConfigResource_t* result = *rd_kafka_DescribeConfigs_result_resources(
        rd_kafka_event_DescribeConfigs_result(answer.get()), &count);
    code = rd_kafka_ConfigResource_error(result);
    const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(result, &count);
    for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
      const char* value = rd_kafka_ConfigEntry_value(entry);
      if (value == nullptr) continue;
      const std::string_view setting = rd_kafka_ConfigEntry_name(entry);
      if (setting == "max.message.bytes") facts.largest_batch = std::strtoull(value, nullptr, 10);
      if (setting == "cleanup.policy") facts.compacted = std::strstr(value, "compact") != nullptr;
    }
  }
  return MayPass(code) ? code : kNoError;
}

}  // namespace

void TopicRecipe::Declare(config::Options& options) {
  options.Required("partitions", config::Integer(partitions, 1, 100'000),
                   "The number of partitions.");
  options.Optional("replication_factor", config::Integer(replication_factor, 1, 10'000),
                   "Without it, the cluster's default.");
  const auto read_config = [this](const config::Node& map) {
    for (const auto& [key, value] : map.Entries()) config[key.Text()] = value.Text();
  };
  options.Optional("config", {"map", "", read_config}, "The topic's settings.");
}

std::optional<TopicFacts> FindTopic(Client& client, rd_kafka_topic_t* topic,
                                    const TopicRecipe* recipe) {
  const char* name = rd_kafka_topic_name(topic);
  for (bool created = false;; std::this_thread::sleep_for(kPause)) {
    client.runtime().CheckDrainTime(client.service());
    TopicFacts facts{};
    int32_t leader = -1;
    Code code = CountPartitions(client, topic, facts.partitions, leader);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
      if (recipe == nullptr) return std::nullopt;
      // Brokers hear of a new topic a moment after it is made.
      created = created || client.Succeeded(Create(client, name, *recipe),
                                            fmt::format("create the topic {}", Quoted(name)));
      continue;
    }
    if (code == kNoError) code = ReadSettings(client, name, leader, facts);
    if (client.Succeeded(code, fmt::format("look up the topic {}", Quoted(name)))) return facts;
  }
}

}  // namespace tailrace::kafka
