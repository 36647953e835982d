#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "config/options.h"
#include "config/pattern.h"
#include "format/table_facts.h"
#include "model/schema.h"

namespace tailrace {

// What the user says of a table that the feed does not.
struct TableHints {
  std::vector<std::string> key;
  std::optional<OldRows> old_rows;
  NameMap<Type> types;
  bool insert_only = false;
  std::vector<config::RuleId> rules;  // The entries that this came from.

  void Declare(config::Options& options);
};

// `source.tables`
class TableCatalog {
 public:
  void Read(const config::Node& map);

  // Merges every entry that matches. Where they disagree a name wins over a true pattern, and
  // then the first listed. A partition answers to its ancestors too.
  [[nodiscard]] TableHints Find(const TableName& table,
                                const std::vector<TableName>& ancestors = {}) const;

  // Whether an entry is spelt exactly so.
  [[nodiscard]] bool Names(std::string_view table) const;

 private:
  struct Entry {
    config::Pattern pattern;
    TableHints hints;
  };

  std::vector<Entry> entries_;
};

}  // namespace tailrace
