#include "pipeline/sequencer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "pipeline/plan_cache.h"
#include "transform/router.h"

namespace tailrace {
namespace {

using Kind = Note::Kind;
using OnTruncate = SinkSettings::OnTruncate;

constexpr std::string_view kLostSubtables =
    "this must reach every subtable, and without `state` those of earlier runs are not known";

void FillMarks(std::string_view bytes, const std::string* subtable, uint32_t shard, Buffer& out) {
  out.Resize(0);
  for (const char& c : bytes) {
    if (c == kEverySubtableMark && subtable != nullptr) {
      out.Append(*subtable);
    } else if (c == kEveryShardMark) {
      out.Append(shard >= kEveryShard ? "null" : std::to_string(shard));
    } else {
      out.Append({&c, 1});
    }
  }
}

}  // namespace

Sequencer::Sequencer(const Job& job, Source& source, Sink& sink, History& history,
                     Scoreboard& scoreboard, Options options)
    : job_(job),
      source_(source),
      sink_(sink),
      history_(history),
      ledger_(history.ledger()),
      scoreboard_(scoreboard),
      options_(std::move(options)) {}

void Sequencer::Accept(const Chunk& chunk) {
  const Input& input = chunk.input;
  chunk_ = &chunk;
  progress_ = {};
  next_message_ = rest_line_ = 0;
  rest_ = input.text;
  scoreboard_.Add(chunk.tally);
  for (const auto& [partition, memo] : input.memos) history_.RestoreMemo(memo, *partition);

  std::optional<uint32_t> void_line;
  for (const Note& note : chunk.notes) {
    if (note.line == void_line) continue;
    // A queue may refuse an earlier message, and history must not run ahead of that.
    if (job_.sink.queue) Deliver(note.first_message);
    if (Settle(note)) continue;
    void_line = note.line;
    Deliver(note.first_message);
    next_message_ = note.end_message;
  }
  Deliver(static_cast<uint32_t>(chunk.messages.size()));
  progress_.events_in = chunk.events;
  progress_.bytes_in = input.text.size() - (input.unterminated ? 1 : 0);
  scoreboard_.Add(progress_);

  const bool failed = !input.error.empty() && !input.error_may_pass;
  const std::string place = failed ? source_.Locate(input, chunk.lines).place : "";
  source_.Pass(input, chunk.lines, /*whole=*/true);
  if (failed) Fail<Halt>("{}: {}", place, input.error);
}

bool Sequencer::Settle(const Note& note) {
  try {
    if (!Judge(note)) return false;
  } catch (const Error& error) {
    const bool of_table =
        note.kind == Kind::kRefused || note.kind == Kind::kSchema || note.kind == Kind::kSubtable;
    Reject(note, error.what(), of_table);
    return false;
  }
  if (note.kind != Kind::kTruncate && note.kind != Kind::kDeleteEverywhere) return true;
  Deliver(note.first_message);
  next_message_ = note.end_message;
  return Broadcast(note);
}

bool Sequencer::Judge(const Note& note) {
  switch (note.kind) {
    case Kind::kRefused:
    case Kind::kFailure:
      throw Error(chunk_->failures[note.value]);
    case Kind::kSchema:
      Admit(note);
      break;
    case Kind::kSubtable:
      ledger_.AddSubtable(*note.plan, *note.name);
      break;
    case Kind::kDeleted:
      history_.AddDelete(note.value, source_.PartitionOf(chunk_->input, note.line));
      break;
    case Kind::kWritten:
      history_.RemoveDelete(note.value);
      break;
    case Kind::kTombstone:
      return !history_.RemoveDelete(note.value);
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
    case Kind::kDeleteEverywhere:
      break;
  }
  return true;
}

void Sequencer::Admit(const Note& note) {
  const Plan& plan = *note.plan;
  if (options_.on_plan) options_.on_plan(plan);
  const Partition* partition = source_.PartitionOf(chunk_->input, note.line);
  const bool has_rows =
      plan.schema.coverage != Schema::Coverage::kNoRow && plan.dropped_by == kNoStep;
  if (partition != nullptr && partition->has_siblings && has_rows && plan.reuses_keys != kNoStep) {
    Fail(
        "{}: the new key lacks the source's, and topic {} has several partitions. If a key passed "
        "from one row to another, its delete could land after its insert.\n  Add the source's key "
        "columns to the step, or set never_reused: true on it",
        job_.chain.links()[plan.reuses_keys].label, Quoted(partition->topic));
  }
  ledger_.Admit(plan);
  history_.AddTable(plan, partition);
}

bool Sequencer::Broadcast(const Note& note) {
  const Plan& plan = *note.plan;
  const Ledger::Table& table = *ledger_.Find(plan);
  // With `if_present`, only the table's rows show whether it is sharded.
  const uint32_t shards = job_.shows_shard() ? table.shards.value_or(plan.projection.shards) : 0;
  std::vector<std::string> subtables = {""};
  if (plan.projection.split) subtables.assign(table.subtables.begin(), table.subtables.end());
  const bool forgot = plan.projection.split && (table.lost_subtables || options_.forgets_subtables);

  const bool is_truncate = note.kind == Kind::kTruncate;
  std::string obstacle;
  if (is_truncate) {
    obstacle = NarrowTruncate(note, subtables, shards, forgot);
  } else if (forgot && note.name != nullptr) {
    obstacle = kLostSubtables;
  }
  if (!obstacle.empty()) {
    Reject(note, obstacle, /*of_table=*/true);
    return false;
  }
  const auto messages = std::span(chunk_->messages).first(note.end_message);
  return std::ranges::all_of(messages.subspan(note.first_message), [&](const Message& message) {
    if (!is_truncate && &message.destination->table != note.name) {
      return WriteCopies(note, message, nullptr, shards);
    }
    return std::ranges::all_of(subtables, [&](const std::string& subtable) {
      return WriteCopies(note, message, &subtable, shards);
    });
  });
}

// Does as `on_truncate` says, and returns why the run must stop, or nothing.
std::string Sequencer::NarrowTruncate(const Note& note, std::vector<std::string>& subtables,
                                      uint32_t shards, bool forgot) {
  const OnTruncate choice = job_.settings.sink.on_truncate;
  if (choice == OnTruncate::kSend) return {};
  std::string obstacle(forgot ? kLostSubtables : "");
  std::erase_if(subtables, [&](const std::string& subtable) {
    const std::string found = Obstacle(note, subtable, shards);
    if (!found.empty()) obstacle = found;
    return forgot || !found.empty();
  });
  if (obstacle.empty() || choice == OnTruncate::kSkip) return {};
  return obstacle + ". Choose with on_truncate on the sink: skip or send";
}

// Why a truncate of the subtable could remove rows that it should not, or nothing.
std::string Sequencer::Obstacle(const Note& note, const std::string& subtable, uint32_t shards) {
  const Plan& plan = *note.plan;
  if (const Ledger::Table* other = ledger_.SharerOf(plan, subtable)) {
    return fmt::format(
        "it shares its output name with table {}, whose rows this truncate would remove too",
        Quoted(other->name));
  }
  const bool shards_apart =
      shards == 1 || (shards > 1 && (plan.independent_shards || job_.sink.names_shard));
  if (!job_.sink.queue || shards_apart || plan.schema.insert_only) return {};
  const Message& message = chunk_->messages[note.first_message];
  const Destination destination = SubtableOf(*message.destination, subtable);
  if (sink_.Partitions({message.bytes, &destination, kNoShard}) == 1) return {};
  return "this truncate spans partitions that are in no order with each other, so a consumer could "
         "apply it after later rows";
}

bool Sequencer::WriteCopies(const Note& note, const Message& message, const std::string* subtable,
                            uint32_t shards) {
  const Destination destination =
      subtable != nullptr ? SubtableOf(*message.destination, *subtable) : *message.destination;
  const auto write = [&](uint32_t shard) {
    FillMarks(message.bytes, subtable, shard, copy_);
    const Message copy{copy_.view(), &destination, shard};
    if (std::optional<std::string> refusal = sink_.Refusal(copy)) {
      Reject(note, std::move(*refusal), false);
      return false;
    }
    sink_.Write({&copy, 1});
    ++progress_.events_out;
    progress_.bytes_out += copy_.size();
    return true;
  };
  const bool to_all = message.shard == kEveryShard || note.kind == Kind::kTruncate;
  if (message.shard < kEveryShard || !to_all) return write(message.shard);
  if (shards == 0 || options_.on_plan) {
    return write(job_.sink.queue && note.kind == Kind::kTruncate ? kEveryShard : kNoShard);
  }
  for (uint32_t shard = 0; shard < shards; ++shard) {
    if (!write(shard)) return false;
  }
  return true;
}

void Sequencer::Deliver(uint32_t end) {
  const std::vector<Message>& messages = chunk_->messages;
  for (uint32_t index = next_message_; job_.sink.queue && index < end; ++index) {
    std::optional<std::string> refusal = sink_.Refusal(messages[index]);
    if (!refusal) continue;
    // An event is written whole or not at all.
    const uint32_t line = messages[index].line;
    const auto event = std::ranges::equal_range(messages, line, {}, &Message::line);
    const auto first = static_cast<uint32_t>(event.begin() - messages.begin());
    Write(first);
    Reject({Kind::kFailure,
            line,
            line,
            first,
            first,
            nullptr,
            0,
            {},
            &messages[index].destination->table},
           std::move(*refusal), false);
    next_message_ = first + static_cast<uint32_t>(event.size());
    index = next_message_ - 1;
  }
  Write(end);
}

void Sequencer::Write(uint32_t end) {
  if (end <= next_message_) return;
  const auto messages = std::span(chunk_->messages).subspan(next_message_, end - next_message_);
  sink_.Write(messages);
  progress_.events_out += messages.size();
  progress_.bytes_out += messages.back().bytes.end() - messages.front().bytes.begin();
  next_message_ = end;
}

void Sequencer::Reject(const Note& note, std::string cause, bool of_table) {
  const Input& input = chunk_->input;
  Deliver(note.first_message);
  BadMessage bad{
      source_.Locate(input, note.line), {}, std::move(cause), LineAt(note.line), of_table};
  if (note.plan != nullptr) {
    bad.table = note.plan->source_name;
  } else if (note.name != nullptr) {
    bad.table = *note.name;
  } else if (std::optional<std::string> flaw = source_.Flaw(input, note.line)) {
    bad.cause = std::move(*flaw);
  }
  if (options_.on_bad_message(bad)) return;
  progress_.events_in = note.earlier_events;
  scoreboard_.Add(progress_);
  source_.Pass(input, note.line, /*whole=*/false);
  const bool is_plain = bad.origin.place == bad.origin.position || of_table;
  Fail<Halt>(
      "{}: {}{}", bad.origin.place, bad.What(),
      is_plain ? "" : "\n  To pass over this message, run with --skip " + bad.origin.position);
}

// Lines are asked for in rising order.
std::string_view Sequencer::LineAt(uint32_t line) {
  if (!job_.keeps_input) return {};
  for (; rest_line_ < line; ++rest_line_) rest_.remove_prefix(rest_.find('\n') + 1);
  const std::string_view text = rest_.substr(0, rest_.find('\n'));
  return text.size() > job_.settings.limits.message_bytes ? std::string_view() : text;
}

}  // namespace tailrace
