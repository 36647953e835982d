#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/names.h"
#include "transform/chain.h"
#include "transform/plan.h"

namespace tailrace {

// What the feed has shown of each table so far, and the rules that need it.
// Telling it the same thing twice changes nothing, so the number of workers makes no difference.
class Ledger {
 public:
  struct Table {
    std::string name;
    std::string output;  // Its output name, without a subtable's.
    std::optional<TableName> root;
    // The latest schema that was remembered, from which a later run can learn all this again.
    Schema schema;
    bool guards_may_lapse = false;
    bool lost_subtables = false;  // An earlier run may have written to others.
    bool proven = false;          // It has been seen to have the columns to hide.
    bool keyed = false;
    bool key_replaced = false;
    std::set<std::string> members;  // The paths to hide that its documents have shown.
    // As routes have them. A table that is not split has one, with an empty name.
    std::set<std::string> subtables;

    // Of its latest complete schema. Before there is one, partial rows give the columns.
    std::optional<uint64_t> fingerprint;
    NameMap<Type> columns;
    std::set<std::pair<StepIndex, std::string>> guarded;
    std::vector<Plan::Placing> placing;
    // The output's columns that an update leaves out if their values are large and unchanged.
    std::map<std::string, Type> large;
    // Such columns of the source's that other columns take the place of.
    std::set<std::string> replaced;
    std::unordered_map<uint64_t, std::vector<Column>> omitted;  // By an update's fingerprint.
    std::optional<uint32_t> shards;
    std::unordered_set<uint64_t> partial_fits;  // Fingerprints that agree with it.
  };

  Ledger(const Chain& chain, size_t most_tables, size_t most_subtables)
      : chain_(chain), most_tables_(most_tables), most_subtables_(most_subtables) {}

  // Throws if rows must not be written under this plan.
  void Admit(const Plan& plan);
  // The columns of the table's earlier rows that an update of this plan lacks.
  [[nodiscard]] const std::vector<Column>& Omitted(const Plan& plan);
  // Throws if there are any.
  void RequireWhole(const Plan& plan);
  // Throws if it leaves out a column for which no placeholder could stand.
  void RequireReplaced(const Plan& plan);

  void AddMember(const Plan& plan, const std::string& path);
  // Throws unless an earlier document of the table had the member.
  void RequireMember(const Plan& plan, const Plan::Sought& sought);

  // Throws if there are too many, or the name belongs to another table too.
  void AddSubtable(const Plan& plan, const std::string& subtable);
  // Notes that a tombstone for one of this plan's rows would be taken for another table's.
  void AddAlias(const Plan& plan, const std::string& alias);
  // Throws if a lone tombstone's table may not be the one that it was planned for.
  void CheckTombstoneName(const Plan& plan, bool in_doubt) const;

  // Takes over what an earlier run knew. If the table is known, that is only its subtables.
  // `placed_anew` lets the columns that place its rows differ from those of the schema.
  void Restore(const Plan& plan, const std::vector<std::string>& subtables, bool lost_subtables,
               bool placed_anew);

  // A database's saved table may be gone, so it is in no other's way until the catalog lists it.
  void Unlist(const Plan& plan) { unlisted_.insert(plan.source_name); }
  // `catalog` has been told of each table that the database has now.
  void Relist(const Ledger& catalog);

  [[nodiscard]] const NameMap<Table>& tables() const { return tables_; }
  // Changes whenever a table's schema or subtables do.
  [[nodiscard]] uint64_t version() const { return version_; }

  // Null for a table that has not appeared.
  [[nodiscard]] const Table* Find(const Plan& plan) const;
  // The tables whose subtables an event of this plan must reach: its own under any name, and at
  // the start of a copy all of its output name.
  [[nodiscard]] std::vector<const Table*> Reach(const Plan& plan) const;
  // Another source table whose rows have this output name, or null.
  [[nodiscard]] const Table* SharerOf(const Plan& plan, const std::string& subtable) const;

 private:
  Table& TableOf(const Plan& plan);
  void Follow(const Plan& plan, Table& table);
  void AddWriter(const Plan& plan, const Table& table, const std::string& subtable);
  void Keep(const Plan& plan, Table& table);
  void RefuseLikelyRenameSinceOtherNames(const Plan& plan) const;
  void RefuseLikelyRename(const Plan& plan, const Table& table) const;

  const Chain& chain_;
  size_t most_tables_;
  size_t most_subtables_;
  size_t subtables_ = 0;
  uint64_t version_ = 0;
  NameMap<Table> tables_;
  std::set<std::string> unlisted_;
  NameMap<std::string> aliases_;
  NameMap<std::vector<const Table*>> writers_;  // By output name.
};

}  // namespace tailrace
