#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "connectors/postgres/piece.h"
#include "connectors/postgres/read_back.h"
#include "connectors/postgres/roster.h"

namespace tailrace::postgres {

// Turns pgoutput's messages into lines.
class ChangeReader {
 public:
  // `review` brings the roster up to date with the publication. Changes up to `accepted` may
  // have names that a hiding step passes by.
  ChangeReader(const SourceContext& context, Catalog& catalog, Roster& roster, EventStyle& style,
               Lsn accepted, std::function<void()> review);

  // The server sends an unfinished transaction again from its start.
  void ResumeFrom(const Cursor& saved);

  // The roster has changed.
  void ExamineAgain();
  // Its name at the cursor. The server may not describe it again when its schema is renamed.
  void SetName(Oid table, const TableName& name);

  void Read(std::string_view message, Lsn lsn, Piece& piece);
  // The server has nothing more to send before this LSN.
  void ReadKeepalive(Lsn lsn);

  [[nodiscard]] const Cursor& cursor() const { return cursor_; }
  // Of the latest transaction.
  [[nodiscard]] int64_t committed_ms() const { return stamp_.committed_ms; }

 private:
  struct Table {
    Relation relation;
    bool examined = false;  // Only once it has a change: a partition may be described for its root.
    std::optional<EventWriter> writer;  // Unless its changes are skipped.
  };

  // Null if the table's changes are skipped.
  [[nodiscard]] Table* Admit(Oid oid);
  void Examine(Table& table);
  // Null for a table that is gone, and that nothing is known of.
  [[nodiscard]] const Roster::Entry* EntryOf(const Relation& relation,
                                             const std::optional<CatalogTable>& now);
  // Whether changes pass that were made under these names.
  [[nodiscard]] bool Passes(Oid oid, const Roster::Entry& entry, const Lineage& seen);
  void WarnOfSkipping(const TableName& table) const;

  void ReadChange(char kind, MessageReader& reader, Piece& piece);
  void ReadTruncate(MessageReader& reader, Piece& piece);
  void Insert(const EventWriter& writer, Piece& piece);
  void Update(const EventWriter& writer, bool has_old, Piece& piece);
  void Delete(const EventWriter& writer, Piece& piece);
  void Emit(const EventWriter& writer, const Event& event, Piece& piece);

  const SourceContext& context_;
  Catalog& catalog_;
  Roster& roster_;
  EventStyle& style_;
  Lsn accepted_;
  std::function<void()> review_;
  ReadBack read_back_;

  std::unordered_map<Oid, Table> tables_;
  Cursor cursor_;
  LineId resume_;
  Stamp stamp_;
  Row old_;
  Row new_;
};

}  // namespace tailrace::postgres
