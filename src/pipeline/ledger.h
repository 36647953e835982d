#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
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
    bool proven = false;    // It has been seen to have the columns to hide.
    bool judged = false;    // A schema or a complete row has been seen.
    uint32_t version = 0;   // Counts those.
    NameMap<Type> columns;  // All that it has ever had.
    // Of its latest schema.
    std::set<std::pair<StepIndex, std::string>> guarded;
    std::vector<std::string> placing_columns;
    std::optional<uint32_t> shards;
    bool insert_only = false;
    bool key_replaced = false;
    // As routes have them. A table that is not split has one, with an empty name.
    std::set<std::string> subtables;
  };

  Ledger(const Chain& chain, size_t most_subtables)
      : chain_(chain), most_subtables_(most_subtables) {}

  // Throws if rows must not be written under this plan.
  void Admit(const Plan& plan);
  // Throws if there are too many, or the name belongs to another table too.
  void AddSubtable(const Plan& plan, const std::string& subtable);

  // Null for a table that has not appeared.
  [[nodiscard]] const Table* Find(const Plan& plan) const;
  // Another source table whose rows have this output name, or null.
  [[nodiscard]] const Table* SharerOf(const Plan& plan, const std::string& subtable) const;

 private:
  struct Admission {
    const Table* table;
    uint32_t version;
  };

  Table& TableOf(const Plan& plan);
  void RefuseLikelyRename(const Plan& plan, const Table& table) const;
  static void RefuseUnplaceable(const Plan& plan, const Table& table);
  static void RememberColumns(const Plan& plan, Table& table);
  static void Remember(const Plan& plan, Table& table);

  const Chain& chain_;
  size_t most_subtables_;
  size_t subtables_ = 0;
  NameMap<Table> tables_;
  std::unordered_map<uint64_t, Admission> admitted_;  // By a plan's fingerprint.
  NameMap<std::vector<const Table*>> writers_;        // By output name.
};

}  // namespace tailrace
