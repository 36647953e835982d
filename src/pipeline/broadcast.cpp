#include "pipeline/broadcast.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "json/strings.h"
#include "pipeline/plan_cache.h"

namespace tailrace {
namespace {

using OnTruncate = SinkSettings::OnTruncate;

std::string FillMarks(std::string_view bytes, const std::string* subtable, uint32_t shard) {
  std::string filled;
  for (const char c : bytes) {
    if (c == kEverySubtableMark && subtable != nullptr) {
      filled += *subtable;
    } else if (c == kEveryShardMark) {
      filled += shard >= kEveryShard ? "null" : std::to_string(shard);
    } else {
      filled += c;
    }
  }
  return filled;
}

}  // namespace

Broadcast::Broadcast(const Job& job, const Ledger& ledger, const Note& note,
                     std::span<const Message> messages, Sink& sink, const Partition* origin)
    : job_(job), ledger_(ledger), note_(note), plan_(*note.plan), messages_(messages) {
  const Ledger::Table& table = *ledger.Find(plan_);
  // With `if_present`, only the table's rows show whether it is sharded.
  if (job.shows_shard()) shards_ = table.shards.value_or(plan_.projection.shards);
  if (plan_.projection.split) FindSubtables(table);
  obstacle_ = Narrow(sink, origin);
}

void Broadcast::FindSubtables(const Ledger::Table& table) {
  std::set<std::string> subtables;
  for (const Ledger::Table* reached : ledger_.Reach(plan_)) {
    subtables.insert(reached->subtables.begin(), reached->subtables.end());
  }
  subtables_.assign(subtables.begin(), subtables.end());
  lacks_subtables_ =
      (table.lost_subtables || job_.forgets_history) && (is_truncate() || note_.name != nullptr);
}

std::string Broadcast::Narrow(Sink& sink, const Partition* origin) {
  std::string obstacle = lacks_subtables_ ? "this must reach every subtable, and without `state` "
                                            "those of earlier runs are not known"
                                          : "";
  if (!is_truncate()) return obstacle;
  const OnTruncate choice = job_.settings.sink.on_truncate;
  if (choice == OnTruncate::kSend) return {};
  if (job_.sink.names_shard && plan_.projection.Written(Part::kPartition)) {
    obstacle =
        "this truncate must reach every shard, and those that $partition chooses are not known, as "
        "a `shard` step's would be";
  }
  if (origin != nullptr && origin->has_siblings && !plan_.schema.insert_only) {
    obstacle =
        "this truncate spans the source's partitions, which are in no order with each other, so it "
        "could be read after later rows";
  }
  if (!obstacle.empty()) subtables_.clear();
  std::erase_if(subtables_, [&](const std::string& subtable) {
    const std::string found = Obstacle(subtable, sink);
    if (!found.empty()) obstacle = found;
    return !found.empty();
  });
  if (obstacle.empty() || choice == OnTruncate::kSkip) return {};
  return obstacle + ". Choose with on_truncate on the sink: skip or send";
}

// Why a truncate of the subtable could remove rows that it should not, or nothing.
std::string Broadcast::Obstacle(const std::string& subtable, Sink& sink) const {
  if (const Ledger::Table* other = ledger_.SharerOf(plan_, subtable)) {
    return fmt::format(
        "it shares its output name with table {}, whose rows this truncate would remove too",
        Quoted(other->name));
  }
  if (!job_.sink.queue) return {};
  const Destination destination = SubtableOf(*messages_.front().destination, subtable);
  const Message truncate{messages_.front().bytes, &destination, kNoShard};
  if (std::optional<std::string> refusal = sink.Refusal(truncate))
    return "this is a truncate, and " + *refusal;
  const bool shards_are_apart =
      shards_ == 1 || (shards_ > 1 && (plan_.independent_shards || job_.sink.names_shard));
  if (shards_are_apart || plan_.schema.insert_only || sink.Partitions(truncate) == 1) return {};
  return "this truncate spans partitions that are in no order with each other, so a consumer could "
         "apply it after later rows";
}

bool Broadcast::ForEachCopy(const std::function<bool(const Message&)>& write) const {
  return std::ranges::all_of(messages_, [&](const Message& message) {
    if (!is_truncate() && &message.destination->table != note_.name) {
      return ForEachShard(message, nullptr, write);
    }
    return std::ranges::all_of(subtables_, [&](const std::string& subtable) {
      return ForEachShard(message, &subtable, write);
    });
  });
}

bool Broadcast::ForEachShard(const Message& message, const std::string* subtable,
                             const std::function<bool(const Message&)>& write) const {
  const Destination destination =
      subtable != nullptr ? SubtableOf(*message.destination, *subtable) : *message.destination;
  std::string topic;
  if (subtable != nullptr && message.destination->topic_is_set) {
    json::AppendEscaped(destination.topic, topic);
    subtable = &topic;
  }
  const auto write_to = [&](uint32_t shard) {
    // A row names neither, and may hold any byte.
    if (job_.sink.takes_rows()) return write({message.bytes, &destination, shard, message.line});
    const Buffer bytes(FillMarks(message.bytes, subtable, shard));
    return write({bytes.view(), &destination, shard, message.line});
  };
  if (is_truncate() && job_.sink.queue && shards_ == 0) return write_to(kEveryShard);
  if (message.shard != kEveryShard) return write_to(message.shard);
  if (shards_ == 0) return write_to(kNoShard);
  for (uint32_t shard = 0; shard < shards_; ++shard) {
    if (!write_to(shard)) return false;
  }
  return true;
}

}  // namespace tailrace
