#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/options.h"

namespace tailrace::table {

// Selects rows by one column. NULL counts as the empty text.
struct Filter {
  // A staged table's column, whose values the caller puts into `values`.
  struct Workspace {
    std::string table;
    std::string column;
  };

  std::string column;
  bool negated = false;
  std::vector<std::string> values;
  std::optional<Workspace> workspace;
};

// Deletes the rows of which all of this holds.
struct Deletion {
  // In microseconds since 1970. The first is included, and the second is not.
  std::optional<int64_t> changed_since;
  std::optional<int64_t> changed_until;
  std::vector<Filter> filters;
};

// How rows go into a table, in the keys of Keboola's output mapping. Nothing means not given.
struct Mapping {
  void Declare(config::Options& options);
  void Validate(const config::Options& options) const;

  // Takes from `other` each key that is not given here.
  void FallBackOn(const Mapping& other);
  // From either form of the keys. Throws if the older ones are incomplete.
  [[nodiscard]] std::vector<Deletion> Deletions() const;

  std::optional<bool> incremental;
  std::optional<std::vector<std::string>> primary_key;
  std::optional<bool> skips_key_check;  // deduplication_strategy: insert
  std::optional<std::vector<Deletion>> delete_where;
  std::optional<std::string> delete_where_column;
  std::optional<std::vector<std::string>> delete_where_values;
  std::optional<bool> delete_where_negated;
};

}  // namespace tailrace::table
