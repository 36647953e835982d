#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <span>
#include <string>

// Owners for librdkafka's objects. Each must go before the client that it came from.

namespace tailrace::kafka {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* object) const { Destroy(object); }
};

template <typename T, auto Destroy>
using Handle = std::unique_ptr<T, Destroyer<Destroy>>;

using Conf = Handle<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using Event = Handle<rd_kafka_event_t, rd_kafka_event_destroy>;
using Failure = Handle<rd_kafka_error_t, rd_kafka_error_destroy>;
using Fetched = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;
using Metadata = Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using Queue = Handle<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using TopicHandle = Handle<rd_kafka_topic_t, rd_kafka_topic_destroy>;

using Code = rd_kafka_resp_err_t;
inline constexpr Code kNoError = RD_KAFKA_RESP_ERR_NO_ERROR;

// Partitions, each with an offset.
class PartitionList {
 public:
  using Entry = rd_kafka_topic_partition_t;

  PartitionList() : list_(rd_kafka_topic_partition_list_new(0)) {}
  explicit PartitionList(const rd_kafka_topic_partition_list_t* other)
      : list_(rd_kafka_topic_partition_list_copy(other)) {}

  // The result lasts until the next call.
  // NOLINTNEXTLINE(readability-make-member-function-const): it changes the list.
  Entry& Add(const char* topic, int32_t partition, int64_t offset = RD_KAFKA_OFFSET_INVALID) {
    Entry& entry = *rd_kafka_topic_partition_list_add(list_.get(), topic, partition);
    entry.offset = offset;
    return entry;
  }

  [[nodiscard]] rd_kafka_topic_partition_list_t* get() const { return list_.get(); }
  [[nodiscard]] bool empty() const { return list_->cnt == 0; }
  [[nodiscard]] Entry* begin() const { return list_->elems; }
  [[nodiscard]] Entry* end() const { return list_->elems + list_->cnt; }

  // A request can fail for some partitions only.
  [[nodiscard]] Code FirstError(Code of_request) const {
    for (const Entry& entry : *this) {
      if (of_request == kNoError) of_request = entry.err;
    }
    return of_request;
  }

 private:
  Handle<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> list_;
};

[[nodiscard]] inline std::span<const rd_kafka_metadata_topic_t> TopicsOf(const Metadata& metadata) {
  return {metadata->topics, static_cast<size_t>(metadata->topic_cnt)};
}

}  // namespace tailrace::kafka
