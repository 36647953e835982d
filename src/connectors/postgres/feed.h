#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/postgres/bookmark.h"
#include "connectors/postgres/change_reader.h"
#include "connectors/postgres/settings.h"
#include "connectors/postgres/snapshot.h"
#include "connectors/postgres/wal_stream.h"

namespace tailrace::postgres {

// Merges the slot's changes and the tables' snapshots into one sequence of pieces. There is one way
// to take a snapshot: open it at some point of the log, stream up to that point, copy, and go on.
// All of it runs on the thread that claims.
class Feed {
 public:
  // What must follow a piece.
  enum class Next : uint8_t {
    kMore,
    kPause,       // Nothing more is waiting.
    kCheckpoint,  // A checkpoint is worth making here.
    kSaved,       // The next piece must wait until this one's position is saved.
    kEnd,
  };

  // Only looks at the server. `confirmed` is what the slot will be told.
  Feed(const Settings& settings, const SourceContext& context, const Bookmark& saved,
       Waiter& waiter, std::atomic<Lsn>& confirmed);

  [[nodiscard]] Next Fill(Piece& piece);
  // Says where the piece ends, also if Fill threw.
  void Seal(Receipt& receipt);
  void KeepAlive();

  [[nodiscard]] std::vector<std::string> Samples();
  [[nodiscard]] bool has_position() const { return phase_ != Phase::kOpened; }
  [[nodiscard]] const std::string& system() const { return cluster_.system; }

 private:
  enum class Phase : uint8_t { kOpened, kPlanned, kStreaming, kCopying };

  void CheckRequest(const std::vector<PublishedTable>& tables) const;
  [[nodiscard]] std::optional<SlotStatus> FreeSlot();
  void Plan();
  void Start();
  void Review();
  void ReadGauges();
  void OpenSnapshotIfNeeded();
  [[nodiscard]] Next OpenTable();
  [[nodiscard]] Next Copy(Piece& piece);
  // Nothing if it is time for something else, and the piece is still empty.
  [[nodiscard]] std::optional<Next> Stream(Piece& piece);
  [[nodiscard]] std::optional<Next> Conclude(const Piece& piece, bool drained);
  [[nodiscard]] bool ReachedGoal() const;

  const Settings& settings_;
  const SourceContext& context_;
  Monitor& monitor_;
  Waiter& waiter_;
  std::atomic<Lsn>& confirmed_;
  Bookmark start_;
  std::string slot_;

  Connection sql_;
  Catalog catalog_;
  Connection replication_;
  Cluster cluster_;
  Roster roster_;
  EventStyle style_;
  ChangeReader changes_;
  std::optional<WalStream> stream_;
  std::optional<Snapshot> snapshot_;

  Phase phase_ = Phase::kOpened;
  bool replaces_slot_ = false;
  bool may_need_snapshot_ = true;
  Lsn sealed_lsn_ = 0;
  Clock::time_point sealed_at_;
  Clock::time_point review_due_;
  Clock::time_point gauges_due_;

  // The table that is being copied.
  const Shape* table_ = nullptr;
  std::set<std::string> truncated_;  // The output names that this snapshot has emptied.
  bool truncate_due_ = false;
  bool within_copy_ = false;
};

}  // namespace tailrace::postgres
