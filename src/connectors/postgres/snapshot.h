#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "connectors/postgres/catalog.h"
#include "connectors/postgres/event_writer.h"
#include "connectors/postgres/piece.h"
#include "connectors/postgres/roster.h"
#include "connectors/postgres/slot.h"

namespace tailrace::postgres {

// Copies tables as they were at one point of the stream, in a transaction on the catalog's
// connection. Sharing it lets the server see any deadlock between the copy and a look-up.
class Snapshot {
 public:
  // Locks the tables that need a copy, which must have been published before the snapshot was
  // exported.
  Snapshot(Catalog& catalog, EventStyle& style, const ExportedSnapshot& exported,
           const Roster& roster);

  [[nodiscard]] Lsn point() const { return point_; }
  [[nodiscard]] bool finished() const { return tables_.empty(); }

  // These take the tables in turn.
  [[nodiscard]] const Shape& OpenTable();
  void Truncate(Piece& piece) const;
  // Fills the piece, or returns false if the table has no more rows.
  [[nodiscard]] bool CopyRows(Piece& piece);
  // Returns the number of its rows.
  uint64_t CloseTable();

 private:
  void Lock(const CatalogTable& table);
  void StartCopy();
  void AddRow(std::span<char> line, Piece& piece);

  Catalog& catalog_;
  Connection& connection_;
  EventStyle& style_;
  Lsn point_;
  Stamp stamp_;
  std::deque<CatalogTable> tables_;

  std::optional<EventWriter> writer_;
  bool copy_started_ = false;
  uint64_t rows_ = 0;
  Row row_;
};

// Throws if this role could not copy every row.
void CheckCopyable(const CatalogTable& table);

}  // namespace tailrace::postgres
