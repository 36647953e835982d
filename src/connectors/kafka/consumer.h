#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/wakeup.h"
#include "connectors/kafka/client.h"
#include "connectors/kafka/group_offsets.h"

namespace tailrace::kafka {

// librdkafka's consumer, with messages in a queue of their own. So it can be polled, and stay in
// its group, while nothing is read. One thread uses it, but for the methods that say otherwise.
class Consumer final : private Client::Listener {
 public:
  // The group waits until Assign or Unassign answers it.
  struct Rebalance {
    bool revokes;
    PartitionList partitions;
  };

  Consumer(const ClientSettings& settings, const std::string& group, const Runtime& runtime);
  // Leaves the group, so that others take over at once.
  ~Consumer() override;

  [[nodiscard]] Client& client() { return client_; }

  void Subscribe(const Topics& topics);
  // Serves all but messages. Throws an Outage if the group has gone on without this member.
  void Poll();
  [[nodiscard]] const std::optional<Rebalance>& rebalance() const { return rebalance_; }
  // For any thread.
  [[nodiscard]] bool lost() const { return lost_; }
  [[noreturn]] static void FailLost();

  // Starts to fetch from each offset. Without a subscription, it adds to earlier partitions.
  void Assign(const PartitionList& starts);
  void Unassign();
  [[nodiscard]] std::shared_ptr<const Membership> membership() const;

  // A message or the end of a partition, if one is waiting. Throws for a partition's error.
  [[nodiscard]] Fetched Next();
  // Until anything arrives, or the run stops. Only after Poll, and a Next that gave nothing.
  void Wait(std::chrono::milliseconds longest);
  // For any thread.
  void Wake() const;

  // Each fills in the offsets. They return false if they should be tried again.
  [[nodiscard]] bool FindCommitted(PartitionList& partitions);
  // Replaces RD_KAFKA_OFFSET_BEGINNING and RD_KAFKA_OFFSET_END.
  [[nodiscard]] bool FindBounds(PartitionList& partitions);

  // For any one thread. Waits for a coordinator that is down.
  void Commit(const PartitionList& offsets);

 private:
  void OnRebalance(Code kind, const rd_kafka_topic_partition_list_t* list) override;
  void Judge(const rd_kafka_message_t& error);
  void Check(Code code, std::string_view action) const;
  void Leave();
  void RouseFetchers();
  [[nodiscard]] Code TryCommit(const PartitionList& offsets);

  Wakeup wake_;
  std::optional<Rebalance> rebalance_;
  std::atomic<bool> lost_ = false;
  bool subscribed_ = false;
  bool leaving_ = false;

  Client client_;
  Queue events_;
  Queue group_events_;
  Queue messages_;
  std::map<std::pair<std::string, int32_t>, Queue> partition_queues_;

  struct Amount {
    int64_t bytes = 0;
    int64_t messages = 0;
  };
  Amount half_queue_;
  Amount taken_;  // Since the fetchers were last roused.
};

}  // namespace tailrace::kafka
