#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/catalog.h"
#include "source/source_type.h"

namespace tailrace::postgres {

// Which tables have had their snapshot. A table is known by its OID, which a rename keeps.
class Roster {
 public:
  enum class State : uint8_t {
    kPending,
    kStarted,  // Some of its rows may have gone out for good.
    kDone,
    kAway,  // It has output, but is no longer both published and wanted.
  };

  struct Entry {
    std::string name;
    State state = State::kPending;
    bool replaces = false;  // Its snapshot starts with a truncate.
    std::vector<Oid> memberships;
    // For changes that are read after the table was dropped or detached.
    std::vector<std::string> key;
    std::optional<TableName> root;

    // Until then its changes are skipped, since its snapshot will hold their outcome.
    [[nodiscard]] bool has_output() const { return state != State::kPending || replaces; }
    [[nodiscard]] bool needs_copy() const {
      return state == State::kPending || state == State::kStarted;
    }

    bool operator==(const Entry&) const = default;
  };

  // Without `snapshots`, a table is copied only on request.
  Roster(std::string_view json, bool snapshots);

  // `tables` are all that are published and wanted.
  void Review(const std::vector<PublishedTable>& tables, const SnapshotRequest& request = {});

  [[nodiscard]] bool takes_snapshots() const { return snapshots_; }
  [[nodiscard]] const Entry* Find(Oid table) const;
  [[nodiscard]] std::vector<Oid> ToCopy() const;

  // For a table that left the publication, or was dropped, before its changes were read.
  void AddAway(Oid table, const TableName& name);
  void SetState(Oid table, State state);
  void SetKey(Oid table, std::vector<std::string> key);

  [[nodiscard]] const std::shared_ptr<const std::string>& Json();

 private:
  [[nodiscard]] Entry Reviewed(const PublishedTable& table, bool requested,
                               bool name_has_output) const;
  void Put(Oid table, Entry entry);

  bool snapshots_;
  std::map<Oid, Entry> entries_;
  std::shared_ptr<const std::string> json_;  // Null once it is out of date.
};

// A partition answers to its root's name too.
[[nodiscard]] bool Covers(const SnapshotRequest& request, const PublishedTable& table);

}  // namespace tailrace::postgres
