#include "pipeline/sequencer.h"

#include <algorithm>
#include <optional>

#include "base/fail.h"
#include "pipeline/plan_cache.h"
#include "transform/router.h"

namespace tailrace {

using Kind = Note::Kind;

Sequencer::Sequencer(const Job& job, const Source& source, Sink& sink, Observer observer)
    : job_(job),
      source_(source),
      sink_(sink),
      observer_(std::move(observer)),
      ledger_(job.chain, job.settings.limits.subtables) {
  progress_.bytes_total = source.size();
}

void Sequencer::Accept(const Chunk& chunk) {
  next_message_ = 0;
  std::optional<uint32_t> void_line;
  for (const Note& note : chunk.notes) {
    if (note.line == void_line) continue;
    bool stands = false;
    try {
      stands = Judge(chunk, note);
    } catch (const Error& error) {
      Report(chunk, note, error.what());
    }
    if (!stands) {
      void_line = note.line;
      Deliver(chunk, note.first_message, note.end_message);
    } else if (note.kind == Kind::kTruncate || note.kind == Kind::kDeleteEverywhere) {
      Deliver(chunk, note.first_message, note.end_message);
      Broadcast(chunk, note);
    }
  }
  Deliver(chunk, static_cast<uint32_t>(chunk.messages.size()), 0);
  lines_ += chunk.lines;
  progress_.events_in += chunk.events;
  progress_.bytes_in += chunk.input.text.size() - (chunk.input.unterminated ? 1 : 0);
  if (!chunk.input.error.empty()) Fail("{}: {}", source_.Describe(lines_ + 1), chunk.input.error);
  if (chunk.input.source_idle) sink_.Flush();
}

bool Sequencer::Judge(const Chunk& chunk, const Note& note) {
  switch (note.kind) {
    case Kind::kFailure:
      throw Error(chunk.failures[note.value]);
    case Kind::kSchema:
      if (observer_.on_plan) observer_.on_plan(*note.plan);
      ledger_.Admit(*note.plan);
      break;
    case Kind::kSubtable:
      ledger_.AddSubtable(*note.plan, *note.name);
      break;
    case Kind::kDeleted:
      recent_deletes_.Add(note.value);
      break;
    case Kind::kWritten:
      recent_deletes_.Remove(note.value);
      break;
    case Kind::kTombstone:
      return !recent_deletes_.Remove(note.value);
    case Kind::kAlias:
      ledger_.AddAlias(*note.plan, *note.name);
      break;
    case Kind::kTombstoneName:
      ledger_.CheckTombstoneName(*note.plan, note.value != 0);
      break;
    case Kind::kUnplaced:
      Fail(
          "this tombstone does not follow its delete, so it is a delete that holds only the key.\n"
          "  Whatever the table's old rows hold, only unknown_old_row can place this one.\n"
          "  {}",
          ExplainUnknownOldRow(job_.chain, *note.plan, note.need));
    case Kind::kTruncate:
      std::ignore = TruncatedSubtables(*note.plan);
      break;
    case Kind::kDeleteEverywhere:
      break;
  }
  return true;
}

void Sequencer::Report(const Chunk& chunk, const Note& note, const std::string& cause) {
  const std::string place = source_.Describe(lines_ + note.line + 1);
  const std::string full = note.plan == nullptr || note.plan->source_name.empty()
                               ? cause
                               : fmt::format("table {}: {}", Quoted(note.plan->source_name), cause);
  if (job_.past_errors) {
    observer_.on_error(place, full);
    return;
  }
  Deliver(chunk, note.first_message, note.first_message);
  progress_.events_in += note.earlier_events;
  Fail("{}: {}", place, full);
}

void Sequencer::Deliver(const Chunk& chunk, uint32_t end, uint32_t resume) {
  if (end > next_message_) {
    sink_.Write(std::span(chunk.messages).subspan(next_message_, end - next_message_));
    progress_.events_out += end - next_message_;
  }
  next_message_ = resume;
}

std::vector<std::string> Sequencer::TruncatedSubtables(const Plan& plan) const {
  std::vector<std::string> subtables = {""};
  if (plan.projection.split) {
    const Ledger::Table* table = ledger_.Find(plan);
    subtables.assign(table->subtables.begin(), table->subtables.end());
  }
  using OnTruncate = SinkSettings::OnTruncate;
  const OnTruncate choice = job_.settings.sink.on_truncate;
  std::erase_if(subtables, [&](const std::string& subtable) {
    const Ledger::Table* other = ledger_.SharerOf(plan, subtable);
    if (other != nullptr && choice == OnTruncate::kStop) {
      Fail(
          "it shares its output name with table {}, whose rows this truncate would remove too. "
          "Choose with on_truncate on the sink: skip or send",
          Quoted(other->name));
    }
    return other != nullptr && choice == OnTruncate::kSkip;
  });
  return subtables;
}

void Sequencer::Broadcast(const Chunk& chunk, const Note& note) {
  const Plan& plan = *note.plan;
  const Ledger::Table& table = *ledger_.Find(plan);
  const std::vector<std::string> subtables =
      note.kind == Kind::kTruncate
          ? TruncatedSubtables(plan)
          : std::vector<std::string>(table.subtables.begin(), table.subtables.end());
  // With `if_present`, only the table's rows show whether it is sharded.
  const uint32_t shards = job_.shows_shard() ? table.shards.value_or(plan.projection.shards) : 0;

  for (uint32_t index = note.first_message; index < note.end_message; ++index) {
    const Message& message = chunk.messages[index];
    const auto write_to_shards = [&](const std::string* subtable) {
      if (message.shard != kEveryShard) {
        WriteCopy(message, subtable, message.shard);
      } else if (shards == 0 || job_.past_errors) {
        WriteCopy(message, subtable, kNoShard);
      } else {
        for (uint32_t shard = 0; shard < shards; ++shard) WriteCopy(message, subtable, shard);
      }
    };
    if (note.kind == Kind::kTruncate ||
        message.bytes.find(kEverySubtableMark) != std::string::npos) {
      for (const std::string& subtable : subtables) write_to_shards(&subtable);
    } else {
      write_to_shards(nullptr);
    }
  }
}

void Sequencer::WriteCopy(const Message& message, const std::string* subtable, uint32_t shard) {
  copy_.clear();
  for (const char c : message.bytes) {
    if (c == kEverySubtableMark && subtable != nullptr) {
      copy_ += *subtable;
    } else if (c == kEveryShardMark) {
      copy_ += shard == kNoShard ? "null" : std::to_string(shard);
    } else {
      copy_ += c;
    }
  }
  const Destination destination =
      subtable != nullptr ? SubtableOf(*message.destination, *subtable) : *message.destination;
  const Message filled{copy_, &destination, shard};
  sink_.Write({&filled, 1});
  ++progress_.events_out;
}

}  // namespace tailrace
