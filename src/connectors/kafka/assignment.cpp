#include "connectors/kafka/assignment.h"

#include <algorithm>

#include "connectors/kafka/record_line.h"

namespace tailrace::kafka {
namespace {

using Entry = PartitionList::Entry;

constexpr int kLagTimeoutMs = 200;

PartitionName NameOf(const Entry& entry) { return {entry.topic, entry.partition}; }

PartitionList AllPartitions(const Topics& topics, int64_t offset) {
  PartitionList list;
  for (const auto& [topic, partitions] : topics) {
    for (int32_t number = 0; number < partitions; ++number) list.Add(topic.c_str(), number, offset);
  }
  return list;
}

// Other programs, and tools that reset offsets, leave other metadata or none.
std::string_view OwnMetadata(const Entry& entry) {
  const std::string_view metadata(static_cast<const char*>(entry.metadata), entry.metadata_size);
  return metadata.starts_with(Position::kMemoPrefix) ? metadata : std::string_view();
}

std::string_view MemoOf(const Entry& entry) {
  const std::string_view metadata = OwnMetadata(entry);
  return metadata.substr(0, metadata.find(kWriterMark));
}

}  // namespace

bool Assignment::EndHere(const Topics& topics) {
  PartitionList ends = AllPartitions(topics, RD_KAFKA_OFFSET_END);
  if (!consumer_.FindBounds(ends)) return false;
  ends_.emplace();
  for (const Entry& end : ends) ends_->emplace(NameOf(end), end.offset);
  return true;
}

bool Assignment::Accept(const PartitionList& offered, Piece& piece, Memos& memos) {
  // The offer says nothing of siblings, which other members may have.
  Topics known;
  Client& client = consumer_.client();
  if (!client.Succeeded(client.ListTopics(/*all=*/true, known), "list the topics")) return false;
  Topics topics;
  for (const Entry& entry : offered) {
    topics[entry.topic] = std::max({topics[entry.topic], known[entry.topic], entry.partition + 1});
  }
  PartitionList committed = AllPartitions(topics, RD_KAFKA_OFFSET_INVALID);
  if (!consumer_.FindCommitted(committed)) return false;
  std::map<PartitionName, const Entry*> commits;
  std::map<std::string_view, std::string_view> topic_memos;
  for (const Entry& entry : committed) {
    commits[NameOf(entry)] = &entry;
    if (!MemoOf(entry).empty()) topic_memos.emplace(entry.topic, MemoOf(entry));
  }

  const std::map<PartitionName, KeptOffset> kept = Kept();
  PartitionList starts;
  for (const Entry& entry : offered) {
    const auto own = kept.find(NameOf(entry));
    starts.Add(entry.topic, entry.partition,
               own != kept.end() ? own->second.next : StartOf(*commits.at(NameOf(entry))));
  }
  if (!StartAtEarliest(starts)) return false;

  for (auto& [name, lane] : lanes_) lane.assigned = false;
  piece.starts.emplace();
  for (const Entry& start : starts) {
    Lane& lane = Open(start, topics[start.topic] > 1);
    const Entry& commit = *commits.at(NameOf(start));
    // Once this is committed, the group's offset is as new, and another member may move it.
    const bool was_saved = saved_.offsets.erase(NameOf(start)) > 0;
    piece.starts->push_back({{&lane, start.offset}, was_saved || commit.offset >= 0});
    const auto in_sink = kept.find(NameOf(start));
    const std::string_view own = in_sink != kept.end() ? in_sink->second.memo : MemoOf(commit);
    memos.emplace_back(&lane.partition, own.empty() ? topic_memos[start.topic] : own);
  }
  piece.membership = consumer_.membership();
  consumer_.Assign(starts);
  return true;
}

std::map<PartitionName, KeptOffset> Assignment::Kept() const {
  std::map<PartitionName, KeptOffset> kept;
  if (!context_.kept_offsets) return kept;
  for (const KeptOffset& offset : context_.kept_offsets())
    kept[{offset.topic, offset.partition}] = offset;
  return kept;
}

int64_t Assignment::StartOf(const Entry& commit) const {
  if (context_.kept_offsets && OwnMetadata(commit).ends_with(kKeptEnding)) {
    context_.runtime.monitor.Warn(fmt::format(
        "the sink has lost what it had of topic {}, partition {}, so that is read again from its "
        "earliest message",
        commit.topic, commit.partition));
    return RD_KAFKA_OFFSET_INVALID;
  }
  const auto saved = saved_.offsets.find(NameOf(commit));
  if (saved == saved_.offsets.end()) return commit.offset;
  const std::string_view metadata = OwnMetadata(commit);
  const bool by_another =
      metadata != MemoOf(commit) && !metadata.ends_with(kWriterMark + saved_.writer);
  return by_another ? std::max(saved->second, commit.offset) : saved->second;
}

bool Assignment::TakeAll(const Topics& topics) {
  PartitionList starts;
  for (const Entry& entry : AllPartitions(topics, RD_KAFKA_OFFSET_INVALID)) {
    if (!lanes_.contains(NameOf(entry))) starts.Add(entry.topic, entry.partition);
  }
  if (starts.empty()) return true;
  if (!StartAtEarliest(starts)) return false;
  for (const Entry& start : starts) Open(start, topics.at(start.topic) > 1);
  consumer_.Assign(starts);
  return true;
}

// Gives a number to each start that has none, so that it can be saved before any output.
bool Assignment::StartAtEarliest(PartitionList& starts) {
  PartitionList earliest;
  for (const Entry& start : starts) {
    if (start.offset < 0) earliest.Add(start.topic, start.partition, RD_KAFKA_OFFSET_BEGINNING);
  }
  if (!consumer_.FindBounds(earliest)) return false;
  const Entry* found = earliest.begin();
  for (Entry& start : starts) {
    if (start.offset < 0) start.offset = (found++)->offset;
  }
  return true;
}

Lane& Assignment::Open(const Entry& start, bool has_siblings) {
  const auto [entry, is_new] = lanes_.try_emplace(NameOf(start));
  Lane& lane = entry->second;
  if (is_new) {
    lane.partition = {start.topic, start.partition, has_siblings};
    lane.opening = RecordWriter::Opening(lane.partition);
  } else if (has_siblings && !lane.partition.has_siblings) {
    lane.partition.has_siblings = true;  // No piece is in flight between assignments.
  }
  lane.assigned = true;
  lane.confirmed = lane.read = start.offset;
  if (ends_) lane.end = (*ends_)[entry->first];
  return lane;
}

Lane* Assignment::LaneOf(const rd_kafka_message_t& message) {
  const char* topic = rd_kafka_topic_name(message.rkt);
  if (last_lane_ == nullptr || last_lane_->partition.number != message.partition ||
      last_lane_->partition.topic != topic) {
    const auto entry = lanes_.find({topic, message.partition});
    if (entry == lanes_.end()) return nullptr;
    last_lane_ = &entry->second;
  }
  return last_lane_->assigned ? last_lane_ : nullptr;
}

bool Assignment::finished() const {
  return ends_ && std::ranges::all_of(lanes_, [](const auto& entry) {
           return !entry.second.assigned || entry.second.read >= entry.second.end;
         });
}

int64_t Assignment::Lag(bool ask) const {
  rd_kafka_t* handle = consumer_.client().get();
  PartitionList ends;
  for (const auto& [name, lane] : lanes_) {
    if (lane.assigned) ends.Add(name.first.c_str(), name.second, RD_KAFKA_OFFSET_END);
  }
  if (ask && !ends.empty()) rd_kafka_offsets_for_times(handle, ends.get(), kLagTimeoutMs);
  int64_t lag = 0;
  for (Entry& end : ends) {
    int64_t low = 0;
    if (end.offset < 0) {
      rd_kafka_get_watermark_offsets(handle, end.topic, end.partition, &low, &end.offset);
    }
    lag += std::max<int64_t>(end.offset - lanes_.at(NameOf(end)).confirmed, 0);
  }
  return lag;
}

}  // namespace tailrace::kafka
