#include "connectors/postgres/change_reader.h"

#include <algorithm>
#include <utility>

#include "base/names.h"

namespace tailrace::postgres {
namespace {

using Op = Event::Op;
using State = Roster::State;

bool IsUnchanged(const Datum& datum) { return datum.state == Datum::State::kUnchanged; }

}  // namespace

ChangeReader::ChangeReader(const SourceContext& context, Catalog& catalog, Roster& roster,
                           EventStyle& style, Lsn accepted, std::function<void()> review)
    : context_(context),
      catalog_(catalog),
      roster_(roster),
      style_(style),
      accepted_(accepted),
      review_(std::move(review)),
      read_back_(catalog) {}

void ChangeReader::ResumeFrom(const Cursor& saved) {
  cursor_ = {saved.lsn};
  resume_ = saved.next;
}

void ChangeReader::ExamineAgain() {
  for (auto& [oid, table] : tables_) table.examined = false;
}

void ChangeReader::SetName(Oid table, const TableName& name) {
  if (const auto found = tables_.find(table); found != tables_.end()) {
    found->second.relation.name = name;
  }
}

void ChangeReader::ReadKeepalive(Lsn lsn) {
  if (!cursor_.in_transaction()) cursor_.lsn = std::max(cursor_.lsn, lsn);
}

void ChangeReader::Read(std::string_view message, Lsn lsn, Piece& piece) {
  MessageReader reader(message);
  stamp_.lsn = lsn;
  switch (const char kind = reader.Byte()) {
    case 'B':
      cursor_.next = {reader.Integer<Lsn>()};
      stamp_.committed_ms = reader.Time();
      stamp_.transaction = reader.Integer<uint32_t>();
      break;
    case 'C':
      reader.Bytes(1 + sizeof(Lsn));
      cursor_.lsn = std::max(cursor_.lsn, reader.Integer<Lsn>());
      break;
    case 'R': {
      Relation relation = reader.ReadRelation();
      const Oid oid = relation.oid;
      tables_.erase(oid);
      tables_.emplace(oid, Table{std::move(relation)});
      break;
    }
    case 'I':
    case 'U':
    case 'D':
    case 'T': {
      const LineId following = {cursor_.next.commit, cursor_.next.change + 1};
      if (following > resume_) ReadChange(kind, reader, piece);
      cursor_.next = following;
      break;
    }
    default:  // An origin, or a type's name.
      break;
  }
}

ChangeReader::Table* ChangeReader::Admit(Oid oid) {
  const auto found = tables_.find(oid);
  if (found == tables_.end()) MessageReader::Malformed();
  Table& table = found->second;
  if (!table.examined) Examine(table);
  return table.writer ? &table : nullptr;
}

void ChangeReader::Examine(Table& table) {
  const Relation& relation = table.relation;
  table.writer.reset();
  catalog_.AwaitVisible(stamp_.transaction);
  const std::optional<CatalogTable> now = catalog_.Describe(relation.oid);
  if (const Roster::Entry* entry = EntryOf(relation, now)) {
    // The stream says nothing of ancestors.
    Lineage seen = entry->names;
    seen.back() = relation.name;
    if (Passes(relation.oid, *entry, seen)) {
      Shape shape = ShapeOf(relation, now, entry->key, catalog_);
      shape.ancestors.assign(seen.begin(), seen.end() - 1);
      roster_.SetKey(relation.oid, shape.KeyNames());
      table.writer.emplace(std::move(shape), style_);
    }
  }
  table.examined = true;
}

const Roster::Entry* ChangeReader::EntryOf(const Relation& relation,
                                           const std::optional<CatalogTable>& now) {
  const Roster::Entry* entry = roster_.Find(relation.oid);
  if (entry == nullptr || (now && now->names != entry->names)) review_();
  entry = roster_.Find(relation.oid);
  if (entry != nullptr) return entry;
  const Lineage names = now ? now->names : Lineage{relation.name};
  const std::optional<std::string> output = context_.output_name(names);
  if (!output) return nullptr;
  // It is gone again, so it cannot be copied. And if it was a partition, nothing says of which
  // table: the steps that hide that one would pass it by.
  if (roster_.takes_snapshots() || catalog_.HasPartitions()) {
    WarnOfSkipping(relation.name);
    return nullptr;
  }
  roster_.AddAway(relation.oid, names, *output);
  return roster_.Find(relation.oid);
}

bool ChangeReader::Passes(Oid oid, const Roster::Entry& entry, const Lineage& seen) {
  const std::optional<std::string> output = context_.output_name(seen);
  const bool passes =
      output && (entry.Wrote(*output) || (entry.has_output() && !roster_.takes_snapshots()));
  if ((passes || entry.state == State::kDone) && stamp_.lsn > accepted_) {
    roster_.RefuseLapse(entry.names, seen);
  }
  if (passes) return true;
  if (entry.state == State::kDone && roster_.takes_snapshots()) {
    // It was renamed, and misses these changes even if it has its old name back by now.
    roster_.SetState(oid, State::kAway);
    review_();
  } else if (entry.state == State::kUnread && context_.output_name(entry.names)) {
    WarnOfSkipping(seen.back());
  }
  return false;
}

void ChangeReader::WarnOfSkipping(const TableName& table) const {
  context_.runtime.monitor.Warn(fmt::format(
      "table {} left the publication before any of it was read, so its changes are skipped",
      Quoted(table.Qualified())));
}

void ChangeReader::ReadChange(char kind, MessageReader& reader, Piece& piece) {
  if (kind == 'T') {
    ReadTruncate(reader, piece);
    return;
  }
  Table* table = Admit(reader.Integer<Oid>());
  if (table == nullptr) return;
  if (kind != 'I' && table->writer->shape().insert_only) {
    // The publication has been narrowed since.
    Shape shape = table->writer->shape();
    shape.insert_only = false;
    table->writer.emplace(std::move(shape), style_);
  }
  const EventWriter& writer = *table->writer;
  const size_t columns = writer.shape().columns.size();
  const bool has_old = reader.Byte() != 'N';
  if (has_old) reader.ReadRow(columns, old_);
  if (kind == 'D') {
    if (!has_old) MessageReader::Malformed();
    Delete(writer, piece);
    return;
  }
  if (has_old) reader.Byte();
  reader.ReadRow(columns, new_);
  if (kind == 'I') {
    Insert(writer, piece);
  } else {
    Update(writer, has_old, piece);
  }
}

void ChangeReader::ReadTruncate(MessageReader& reader, Piece& piece) {
  const auto count = reader.Integer<uint32_t>();
  reader.Byte();
  for (uint32_t i = 0; i < count; ++i) {
    cursor_.next.part = i;
    if (const Table* table = Admit(reader.Integer<Oid>()))
      Emit(*table->writer, {Op::kTruncate}, piece);
  }
}

// The publication's row filter makes an insert of an update that brings a row in.
void ChangeReader::Insert(const EventWriter& writer, Piece& piece) {
  if (std::ranges::any_of(new_, IsUnchanged)) read_back_.Complete(writer, stamp_.transaction, new_);
  Emit(writer, {Op::kCreate, nullptr, &new_}, piece);
}

void ChangeReader::Update(const EventWriter& writer, bool has_old, Piece& piece) {
  const Shape& shape = writer.shape();
  // An old identity is also sent when it is only stored out of line.
  bool may_move = false;
  bool lacks_values = false;
  bool lacks_placeholder = false;
  for (size_t i = 0; i < new_.size(); ++i) {
    if (has_old && shape.columns[i].in_old_row) {
      if (IsUnchanged(new_[i])) new_[i] = old_[i];
      may_move = may_move || new_[i] != old_[i];
    }
    lacks_values |= IsUnchanged(new_[i]);
    lacks_placeholder |= IsUnchanged(new_[i]) && !writer.HasPlaceholder(i);
  }
  if ((may_move && lacks_values) || lacks_placeholder)
    read_back_.Complete(writer, stamp_.transaction, new_);

  if (may_move && std::ranges::any_of(shape.key, [&](size_t i) { return new_[i] != old_[i]; })) {
    Delete(writer, piece);
    Emit(writer, {Op::kCreate, nullptr, &new_}, piece);
  } else {
    const bool shows_old = may_move || (has_old && shape.full_old_rows);
    Emit(writer, {Op::kUpdate, shows_old ? &old_ : nullptr, &new_}, piece);
  }
}

void ChangeReader::Delete(const EventWriter& writer, Piece& piece) {
  Emit(writer, {Op::kDelete, &old_}, piece);
  if (!writer.shape().key.empty()) Emit(writer, {Op::kTombstone, &old_}, piece);
}

void ChangeReader::Emit(const EventWriter& writer, const Event& event, Piece& piece) {
  if (cursor_.next >= resume_) piece.Add(writer, event, stamp_, cursor_);
  ++cursor_.next.part;
}

}  // namespace tailrace::postgres
