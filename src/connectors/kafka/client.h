#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/kafka/client_settings.h"
#include "connectors/kafka/handles.h"
#include "service/runtime.h"

namespace tailrace::kafka {

// Each topic's number of partitions.
using Topics = std::map<std::string, int32_t, std::less<>>;

// Whether the same request may succeed later.
[[nodiscard]] bool MayPass(Code code);

// A librdkafka instance that reports its health to the monitor.
class Client {
 public:
  // Called within a poll. They must not throw.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void OnDelivery(const rd_kafka_message_t& /*report*/) {}
    virtual void OnRebalance(Code /*kind*/, const rd_kafka_topic_partition_list_t* /*list*/) {}
  };

  Client(rd_kafka_type_t type, const ClientSettings& settings, const Properties& defaults,
         const Runtime& runtime, Listener& listener);
  ~Client();

  [[nodiscard]] rd_kafka_t* get() const { return handle_; }
  [[nodiscard]] const Runtime& runtime() const { return runtime_; }
  // "the Kafka source" or "the Kafka sink".
  [[nodiscard]] std::string_view service() const { return service_; }
  [[nodiscard]] const std::string& cluster() const { return cluster_; }

  // A property's value in effect.
  [[nodiscard]] std::string Property(const char* name) const;
  [[nodiscard]] int64_t Number(const char* name) const { return std::stoll(Property(name)); }

  // Makes first contact. If the cluster is away, throws an Outage, unless it waits: then only on a
  // stop.
  Topics Connect(bool waits);
  // One attempt, from any thread. With `all` false, only the topics that have handles.
  [[nodiscard]] Code ListTopics(bool all, Topics& topics) const;

  // Runs callbacks, and throws if the cluster has turned this client away.
  void Serve(int timeout_ms = 0);
  // Why the instance can no longer be used, if so.
  [[nodiscard]] std::optional<std::string> FatalError() const;

  // Blocking requests cannot be interrupted, so they get little time, and more only if they need
  // it.
  [[nodiscard]] int timeout_ms() const { return timeout_ms_; }
  // Judges a request's result. If it may pass, reports an outage and returns false, and otherwise
  // throws. `action` follows "cannot".
  [[nodiscard]] bool Succeeded(Code code, std::string_view action);

  [[nodiscard]] bool unreachable() const { return unreachable_; }
  void ReportDown(std::string_view cause);
  void ReportUp();

 private:
  struct Callbacks;

  // How librdkafka's threads reach the client, for as long as it lasts.
  struct Link {
    std::mutex mutex;
    Client* client = nullptr;
  };

  static constexpr int kShortestTimeoutMs = 1000;
  static constexpr int kLongestTimeoutMs = 8000;

  void OnLog(int level, std::string_view facility, const char* text);
  void OnError(Code code, std::string_view text);
  void OnBrokerState(std::string_view state);
  [[nodiscard]] std::string ExplainLogin(std::string_view text) const;

  const ClientSettings& settings_;
  const Runtime& runtime_;
  Listener& listener_;
  std::string_view service_;
  std::string cluster_;
  std::string refusal_;

  std::atomic<int> timeout_ms_ = kShortestTimeoutMs;
  std::atomic<int> connections_ = 0;
  std::atomic<bool> unreachable_ = false;
  std::map<std::string, Clock::time_point, std::less<>> quiet_until_;  // Under the link's mutex.

  std::shared_ptr<Link> link_ = std::make_shared<Link>();
  rd_kafka_t* handle_ = nullptr;
};

}  // namespace tailrace::kafka
