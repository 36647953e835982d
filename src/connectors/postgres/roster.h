#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/catalog.h"
#include "source/source_type.h"

namespace tailrace::postgres {

// The published tables' names, and which have had their snapshot. A table is known by its OID,
// which a rename keeps.
class Roster {
 public:
  enum class State : uint8_t {
    kPending,
    kStarted,  // Some of its rows may have gone out for good.
    kDone,
    kAway,    // It has output, but is no longer both published and wanted.
    kUnread,  // Likewise, with no output. Only its names matter.
  };

  struct Entry {
    Lineage names;  // As the catalog last gave them.
    State state = State::kUnread;
    std::string output;
    std::set<std::string> former_outputs;
    bool replaces = false;  // Its output name is truncated, and all its tables are copied.
    std::vector<Oid> memberships;
    // For changes that are read after the table was dropped or detached.
    std::vector<std::string> key;

    // Until then its changes are skipped, since its snapshot will hold their outcome.
    [[nodiscard]] bool has_output() const {
      return (state != State::kPending && state != State::kUnread) || replaces;
    }
    [[nodiscard]] bool Wrote(const std::string& name) const {
      return (has_output() && name == output) || former_outputs.contains(name);
    }
    [[nodiscard]] bool needs_copy() const {
      return state == State::kPending || state == State::kStarted;
    }
    void Leave() { state = has_output() ? State::kAway : State::kUnread; }

    bool operator==(const Entry&) const = default;
  };

  // Without `snapshots`, a table is copied only on request.
  Roster(std::string_view json, bool snapshots, const SourceContext& context);

  // `tables` are all that are published. Returns whether anything changed, and changes nothing if
  // it throws.
  bool Review(const std::vector<PublishedTable>& tables, const SnapshotRequest& request = {},
              bool accepts_lapses = false);
  // Throws if a step hides something of a table under `known` and not under `seen`.
  void RefuseLapse(const Lineage& known, const Lineage& seen) const;

  [[nodiscard]] bool takes_snapshots() const { return snapshots_; }
  [[nodiscard]] const Entry* Find(Oid table) const;
  [[nodiscard]] std::vector<Oid> ToCopy() const;

  // For a table that left the publication, or was dropped, before its changes were read.
  void AddAway(Oid table, const Lineage& names, const std::string& output);
  void SetState(Oid table, State state);
  void SetKey(Oid table, std::vector<std::string> key);

  [[nodiscard]] const std::shared_ptr<const std::string>& Json();

 private:
  using Entries = std::map<Oid, Entry>;

  [[nodiscard]] Entry Reviewed(const PublishedTable& table, bool requested) const;
  [[nodiscard]] bool MustTruncate(const std::string& output, const std::vector<Oid>& tables,
                                  const Entries& reviewed) const;
  void KeepUnpublished(Entries& reviewed) const;
  void Put(Oid table, Entry entry);

  bool snapshots_;
  const SourceContext& context_;
  Entries entries_;
  std::shared_ptr<const std::string> json_;  // Null once it is out of date.
};

}  // namespace tailrace::postgres
