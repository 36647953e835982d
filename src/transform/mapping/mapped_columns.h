#pragma once

#include <optional>
#include <vector>

#include "config/pattern.h"
#include "transform/binder.h"
#include "transform/mapping/input_keys.h"

namespace tailrace::mapping {

// Casts and renames columns in a plan.
class MappedColumns {
 public:
  // For each of the columns, where it is in the plan, if the table may have it.
  using Places = std::vector<std::optional<ColumnIndex>>;

  MappedColumns() = default;
  explicit MappedColumns(std::vector<ColumnMapping> columns);

  [[nodiscard]] bool empty() const { return columns_.empty(); }
  [[nodiscard]] bool renames() const;

  [[nodiscard]] Places Find(Binder& binder, bool if_present) const;
  // Changes the places of those that it renames.
  void Bind(Places& places, Binder& binder) const;

 private:
  void Rename(Places& places, Binder& binder) const;

  std::vector<ColumnMapping> columns_;
  config::Patterns sources_;
};

}  // namespace tailrace::mapping
