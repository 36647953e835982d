#include "pipeline/emitter.h"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/fail.h"
#include "json/node.h"

namespace tailrace {
namespace {

// Throws unless the steps can be sure which table and key a message has.
void CheckTableAndKey(const Layout& layout, const Plan& plan, const char* input,
                      const kernels::Token* tokens) {
  if (layout.schema.table.name.empty()) {
    Fail("the message does not name its table. If all are of one, set source.table");
  }
  const auto unquoted = [&](Slot slot) {
    const json::Node value{tokens[slot].In(input)};
    return value.is_string() ? value.Text() : std::string(value.raw);
  };
  const auto [before, after, key] = layout.slots[layout.schema.key.front()];
  const Slot in_row = after != 0 ? after : before;
  // Without the column, nothing shows that the key is not a hidden value.
  const bool must_show = layout.operation == Operation::kInsert && plan.projection.hides_values;
  if (in_row != 0 ? unquoted(in_row) != unquoted(key) : must_show) {
    Fail(
        "the key is one value, but not that of column {}, which source.tables gives as the key. "
        "A key in JSON must be an object, and not a string that holds one",
        Quoted(layout.schema.columns[layout.schema.key.front()].name));
  }
}

// Whether the ordered stage must hear that this plan is in use.
bool IsNews(CachedPlan& cached, uint64_t chunk, bool may_be_void) {
  // Another worker may have had the chunk before, so each chunk starts afresh.
  if (cached.noted->plan == &cached.plan && cached.noted->chunk == chunk) return false;
  const Schema::Coverage coverage = cached.plan.schema.coverage;
  // A partial row does not replace the table's schema.
  if (coverage == Schema::Coverage::kPartial) {
    const std::pair now(*cached.noted, chunk);
    return may_be_void || std::exchange(cached.fitted, now) != now;
  }
  // Nor do other names that rows of the same schema reveal.
  if (cached.unrefined != nullptr && coverage == Schema::Coverage::kComplete) {
    const Noted schema{cached.unrefined, chunk};
    const bool is_other = std::exchange(*cached.noted, schema) != schema;
    return std::exchange(cached.fitted, std::pair(schema, chunk)) != std::pair(schema, chunk) ||
           is_other;
  }
  *cached.noted = {&cached.plan, chunk};
  return !std::exchange(cached.ever_noted, true) || coverage != Schema::Coverage::kSparse;
}

// A copy of a row is no event of the feed's.
size_t CountChanges(std::span<const Event> events) {
  return std::ranges::count_if(
      events, [](const Event& event) { return event.recipe == nullptr || !event.recipe->is_copy; });
}

// Whether no row of the event's table can pass.
bool IsRefused(const Event& event) {
  const Recipe* recipe = event.recipe;
  // In plain JSON, a problem may be that of one row's fields.
  return recipe != nullptr && recipe->cached != nullptr && !recipe->cached->plan.problems.empty() &&
         (recipe->layout->schema.coverage != Schema::Coverage::kSparse ||
          recipe->layout->schema.announces);
}

}  // namespace

Emitter::Emitter(const Job& job, Workspace& workspace, Tally& tally)
    : job_(job),
      workspace_(workspace),
      tally_(tally),
      router_(job.chain, workspace),
      writer_(job.placeholder, workspace.arena),
      joiner_(job.sink),
      windows_(job.start_time),
      joins_rows_(job.sink_format().row_lists != nullptr),
      commit_mark_(job.commit_mark()) {}

// A line's rows pass or fail together.
[[gnu::always_inline]] inline bool Emitter::EncodeLine(std::span<const Event> events) {
  first_message_ = static_cast<uint32_t>(chunk_->messages.size());
  const Event* event = events.data();
  if (event->recipe == nullptr && event->piece == 0) {
    AddNote(Note::Kind::kFailure, *event).value = event->row;
    return false;
  }
  const size_t first_note = chunk_->notes.size();
  const Writer::Mark mark = writer_.mark();
  const Gap earlier_gap = gap_;
  joiner_.Clear();
  try {
    if (!pieces_.empty()) [[unlikely]] {
      EncodePieces(event, events.data() + events.size());
    }
    for (; event != events.data() + events.size(); ++event) EncodeEvent(*event);
  } catch (const Error& error) {
    writer_.Rewind(mark);
    gap_ = earlier_gap;
    const std::string row =
        fmt::format("row {} of the message: ", CountChanges({events.data(), event + 1}));
    return FailLine(*event, (CountChanges(events) > 1 ? row : "") + error.what());
  }
  if (joiner_.size() > 1) JoinRows(mark, first_note);
  if (commit_mark_.size() > 0) EndTransaction(events.back());
  for (Note& note : std::span(chunk_->notes).subspan(first_note)) {
    note.end_message = static_cast<uint32_t>(chunk_->messages.size());
  }
  return true;
}

void Emitter::Emit(std::span<const Event> events, std::span<const Event> folded,
                   std::span<const std::string_view> pieces, PlanCache& cache, Chunk& chunk) {
  cache_ = &cache;
  chunk_ = &chunk;
  folded_ = folded;
  pieces_ = pieces;
  gap_ = {.in_ordered_stage = true};
  for (std::span<const Event> rest = events; !rest.empty();) {
    size_t count = 1;
    while (count < rest.size() && rest[count].line == rest.front().line) ++count;
    if (!EncodeLine(rest.first(count)) && !job_.past_errors) break;
    chunk_->events += count == 1 ? 1 : CountChanges(rest.first(count));
    rest = rest.subspan(count);
  }
  if (commit_mark_.size() > 0 && gap_.program != nullptr) chunk_->open_gap = OffsetOfGap();

  writer_.Flush(chunk_->output);
  const char* next = chunk_->output.data();
  for (Message& message : chunk_->messages) {
    message.bytes = {next, message.bytes.size()};
    next += message.bytes.size();
  }
}

// If a bad piece stops the run, or its output is entangled with the others', all of the line fails.
void Emitter::EncodePieces(const Event*& event, const Event* end) {
  const bool stand_alone = job_.past_errors && !joins_rows_ && commit_mark_.size() == 0;
  while (event != end) {
    const uint32_t piece = event->piece;
    const Writer::Mark mark = writer_.mark();
    const size_t first_own = chunk_->messages.size();
    try {
      for (; event != end && event->piece == piece; ++event) {
        if (event->recipe == nullptr) throw Error(chunk_->failures[event->row]);
        EncodeEvent(*event);
      }
    } catch (const Error& error) {
      if (!stand_alone || piece == 0 || IsRefused(*event)) throw;
      writer_.Rewind(mark);
      chunk_->messages.resize(first_own);
      AddNote(Note::Kind::kBadPiece, *event).value = chunk_->failures.size();
      chunk_->failures.emplace_back(error.what());
      chunk_->failures.emplace_back(pieces_[piece - 1]);
      while (event != end && event->piece == piece) ++event;
    }
  }
}

bool Emitter::FailLine(const Event& event, std::string cause) {
  chunk_->messages.resize(first_message_);
  AddNote(IsRefused(event) ? Note::Kind::kRefused : Note::Kind::kFailure, event).value =
      chunk_->failures.size();
  chunk_->failures.push_back(std::move(cause));
  // A tombstone may yet be absorbed, and its failure with it.
  return event.recipe != nullptr && event.recipe->operation == Operation::kTombstone;
}

void Emitter::JoinRows(Writer::Mark start, size_t first_note) {
  const size_t written = chunk_->messages.size();
  joiner_.Join(writer_, start, chunk_->messages);
  chunk_->joined_events += written - chunk_->messages.size();
  for (Note& note : std::span(chunk_->notes).subspan(first_note)) {
    if (note.end_own == note.first_own) continue;
    note.end_own = first_message_ + joiner_.MessageOf(note.end_own - 1 - first_message_) + 1;
    note.first_own = first_message_ + joiner_.MessageOf(note.first_own - first_message_);
  }
}

// The mark goes on the latest row that was written, which may be an earlier line's.
void Emitter::EndTransaction(const Event& event) {
  if (event.recipe->layout->provenance.transaction_goes_on) return;
  if (gap_.in_ordered_stage) AddNote(Note::Kind::kCommit, event);
  if (gap_.program != nullptr) FillGap(commit_mark_.view());
  gap_ = {};
}

void Emitter::FillGap(std::string_view text) {
  writer_.Fill(gap_.first_span + gap_.program->gap, text);
  std::string_view& bytes = chunk_->messages.back().bytes;
  bytes = {bytes.data(), bytes.size() + text.size()};
}

size_t Emitter::OffsetOfGap() {
  size_t offset = 0;
  for (const std::string_view span : writer_.Since({gap_.first_span}).first(gap_.program->gap)) {
    offset += span.size();
  }
  return offset;
}

inline void Emitter::EncodeEvent(const Event& event) {
  const Recipe& recipe = *event.recipe;
  if (recipe.cached != nullptr) {
    EncodeTableEvent(event);
  } else if (recipe.operation == Operation::kStatement && job_.rules.hides) {
    tally_.removed_members.insert("DDL and logical messages");
  } else if ((recipe.operation != Operation::kEmpty || job_.passes_nulls) && !LeavesOut(recipe)) {
    Write(event, Rendering::kSame, Route());
  }
}

// Throws unless a replica is none the worse for it, or the user has said so.
bool Emitter::LeavesOut(const Recipe& recipe) {
  const std::optional<TableName>& table = recipe.layout->provenance.table;
  if (table && job_.rules.hides && !job_.rules.output_name(*table)) return true;
  if (recipe.left_out.empty()) return false;
  const SinkSettings& sink = job_.settings.sink;
  const bool is_truncate = recipe.operation == Operation::kTruncate;
  if (is_truncate ? sink.on_truncate != SinkSettings::OnTruncate::kSkip
                  : recipe.operation == Operation::kStatement && !sink.skips_statements) {
    Fail("the sink's format has no {}. To leave them out, set {}: skip on the sink",
         recipe.left_out, is_truncate ? "on_truncate" : "on_statement");
  }
  tally_.left_out.emplace(recipe.left_out);
  return true;
}

inline void Emitter::EncodeTableEvent(const Event& event) {
  const Recipe& recipe = *event.recipe;
  CachedPlan& cached = *recipe.cached;
  const Plan& plan = cached.plan;
  if (recipe.tracks_key) NoteKey(event);
  if (recipe.needs_checks) [[unlikely]] {
    CheckTableAndKey(*recipe.layout, plan, event.message.input,
                     cache_->decoder().tokens(event.message));
  }
  if (IsNews(cached, chunk_->sequence, recipe.operation == Operation::kTombstone) ||
      job_.repeats_notes) {
    AddNote(Note::Kind::kSchema, event);
  }
  if (!plan.windows.empty() && IsOutsideWindow(event)) [[unlikely]] {
    return;
  }
  if (!recipe.reader) [[unlikely]] {
    EncodeWithoutRows(event);
    return;
  }

  if (!plan.sought.empty()) NoteSightings(event);
  const Route& first = cached.batch.routes[event.row];
  // Nearly all of these are absorbed, so the error is not worth spelling out here.
  if (recipe.operation == Operation::kTombstone && first.undecided && !first.dropped()) {
    AddNote(Note::Kind::kUnplaced, event).need = {first.doubted_by, first.unknown_column};
    return;
  }
  const size_t first_own = chunk_->messages.size();
  const Outcome outcome =
      router_.Route(recipe.operation, plan, recipe.keying, cached.batch, event.row);
  for (const auto& [rendering, row] : outcome.events()) {
    Write(event, rendering, cached.batch.routes[row]);
  }
  if (outcome.count == 0) {
    ++workspace_.counts[outcome.dropped_by].dropped;
  } else if (first.everywhere() && !first.dropped()) [[unlikely]] {
    Note& note = AddOwnNote(Note::Kind::kDeleteEverywhere, event, first_own);
    if (first.every_subtable) note.name = &recipe.destination.table;
  }
  if (recipe.identity_loss != nullptr && outcome.count > 0) [[unlikely]] {
    AddNote(Note::Kind::kMustBeAll, event).name = &recipe.identity_loss->name;
  }
  if (recipe.layout->omits_unchanged && outcome.count > 0) NoteOmissions(event, outcome);
  tally_.moves += outcome.moved ? 1 : 0;
}

bool Emitter::IsOutsideWindow(const Event& event) {
  const Recipe& recipe = *event.recipe;
  const Plan& plan = recipe.cached->plan;
  if (plan.dropped_by != kNoStep || !plan.problems.empty()) return false;
  Windows::Change change{*recipe.layout, event.message.input,
                         cache_->decoder().tokens(event.message)};
  if (recipe.reader) {
    change.routes = recipe.cached->batch.routes.subspan(event.row, recipe.reader->rows());
  }
  const StepIndex step = windows_.Excludes(plan, change, workspace_.arena);
  if (step != kNoStep) ++workspace_.counts[step].dropped;
  return step != kNoStep;
}

// Its table is dropped or refused, or it is about the table as a whole.
void Emitter::EncodeWithoutRows(const Event& event) {
  const Recipe& recipe = *event.recipe;
  const Plan& plan = recipe.cached->plan;
  const size_t first_own = chunk_->messages.size();
  if (plan.dropped_by != kNoStep) {
    ++workspace_.counts[plan.dropped_by].dropped;
    return;
  }
  if (!plan.problems.empty()) throw Error(job_.chain.Problems(plan));
  if (LeavesOut(recipe)) return;
  const bool is_truncate = recipe.operation == Operation::kTruncate;
  Write(event, Rendering::kSame,
        {.shard = is_truncate && plan.projection.shards > 0 ? kEveryShard : kNoShard,
         .every_subtable = is_truncate && plan.projection.split});
  if (is_truncate && StandsAlone(recipe, {})) AddOwnNote(Note::Kind::kTruncate, event, first_own);
}

// Only the table's earlier rows show whether the update left out a column.
void Emitter::NoteOmissions(const Event& event, const Outcome& outcome) {
  const Rendering last = outcome.events().back().rendering;
  const Format::Unsent unsent = event.recipe->target->unsent;
  if (last > Rendering::kInsert) return;
  if (last == Rendering::kInsert || unsent == Format::Unsent::kImpossible ||
      event.recipe->cached->plan.reads_whole_row) {
    AddNote(Note::Kind::kMustBeWhole, event);
  } else if (unsent == Format::Unsent::kPlaceholder) {
    AddOwnNote(Note::Kind::kMayOmit, event, chunk_->messages.size() - 1).value = OffsetOfGap();
  }
}

void Emitter::NoteSightings(const Event& event) {
  const Recipe& recipe = *event.recipe;
  // An update's new row first, since that may have gained the member.
  for (uint32_t row = event.row + recipe.reader->rows(); row > event.row; --row) {
    for (uint32_t next = recipe.cached->batch.routes[row - 1].sighting; next != 0;) {
      const auto [sought, found, earlier] = workspace_.sightings[next - 1];
      AddNote(found ? Note::Kind::kMemberFound : Note::Kind::kMemberMissing, event).value = sought;
      next = earlier;
    }
  }
}

void Emitter::NoteKey(const Event& event) {
  const Event& sent = event.recipe->layout->unfolded
                          ? *std::ranges::lower_bound(folded_, event.line, {}, &Event::line)
                          : event;
  Recipe& recipe = *sent.recipe;
  const kernels::Token* tokens = cache_->decoder().tokens(sent.message);
  const uint32_t begin = recipe.key_begin.In(tokens);
  const uint64_t hash = XXH3_64bits_withSeed(sent.message.input + begin,
                                             recipe.key_end.In(tokens) - begin, recipe.key_seed);
  if (recipe.operation != Operation::kTombstone) {
    if (std::exchange(recipe.has_unnoted_alias, false)) {
      AddNote(Note::Kind::kAlias, event).name = &recipe.layout->outside_name;
    }
    const bool deleted = recipe.operation == Operation::kDelete;
    AddNote(deleted ? Note::Kind::kDeleted : Note::Kind::kWritten, event).value = hash;
    return;
  }
  AddNote(Note::Kind::kTombstone, event).value = hash;
  if (job_.rules.has_steps) {
    AddNote(Note::Kind::kTombstoneName, event).value = recipe.name_in_doubt ? 1 : 0;
  }
}

// Whether the ordered stage may copy the message, or hold it back.
bool Emitter::StandsAlone(const Recipe& recipe, const Route& route) const {
  const bool is_plain =
      joins_rows_ && !job_.rules.has_steps && !job_.sink.queue && !job_.sink.names_shard;
  return route.everywhere() || (recipe.operation == Operation::kTruncate && !is_plain);
}

inline void Emitter::Write(const Event& event, Rendering rendering, const Route& route) {
  Recipe& recipe = *event.recipe;
  const CachedPlan* cached = recipe.cached;
  const char* input = event.message.input;
  const kernels::Token* tokens = cache_->decoder().tokens(event.message);
  const Writer::Mark start = writer_.mark();
  const Program& program = cache_->ProgramFor(recipe, rendering);
  writer_.Write(program,
                {input, tokens, recipe.layout, cached != nullptr ? &cached->batch : nullptr,
                 cached != nullptr ? &cached->plan.projection : nullptr, event.row,
                 event.row + (HasOldRow(recipe.operation) ? 1 : 0)},
                route);

  // Its bytes get their address once they are copied.
  Message& message = chunk_->messages.emplace_back();
  message = {
      {input, writer_.mark().bytes - start.bytes}, &recipe.destination, route.shard, event.line};
  gap_ = {start.spans, program.gap != Program::kNoGap ? &program : nullptr};
  if (gap_.program != nullptr && commit_mark_.size() > 0 && route.everywhere()) {
    FillGap(workspace_.arena.Copy({&kCommitMark, 1}));
    gap_ = {.in_ordered_stage = true};
  }
  if (joins_rows_) {
    joiner_.Add(program, start.spans, StandsAlone(recipe, route));
  }
  if (cached != nullptr && cached->plan.projection.split && !route.every_subtable &&
      recipe.operation != Operation::kNotice) {
    auto& [name, subtable] = cache_->SubtableFor(recipe, route.subtable);
    message.destination = &subtable.destination;
    if (!subtable.noted) AddNote(Note::Kind::kSubtable, event).name = &name;
    subtable.noted = recipe.operation != Operation::kTombstone && !job_.repeats_notes;
  }
  if (recipe.recorded_shard != 0) {
    const std::string_view digits = tokens[recipe.recorded_shard].In(input);
    int32_t shard = -1;
    std::from_chars(digits.begin(), digits.end(), shard);
    if (shard >= 0) message.shard = shard;
  }
}

Note& Emitter::AddOwnNote(Note::Kind kind, const Event& event, size_t first) {
  Note& note = AddNote(kind, event);
  note.first_own = static_cast<uint32_t>(first);
  note.end_own = static_cast<uint32_t>(chunk_->messages.size());
  return note;
}

Note& Emitter::AddNote(Note::Kind kind, const Event& event) {
  const bool planned = event.recipe != nullptr && event.recipe->cached != nullptr;
  return chunk_->notes.emplace_back(Note{kind, event.line, chunk_->events, first_message_,
                                         first_message_,
                                         planned ? &event.recipe->cached->plan : nullptr});
}

}  // namespace tailrace
