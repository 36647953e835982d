#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/pattern.h"
#include "transform/outlet.h"
#include "transform/paths.h"
#include "transform/plan.h"

namespace tailrace {

// A table's source name, and then each name that a rename gave it.
using TableNames = std::span<const TableName>;

// A loaded column as it is when a step reads it.
struct BoundColumn {
  ColumnIndex index;
  uint32_t cell;
  Type type;
  std::string name;
};

// What a step works with to add itself to a plan. It applies the rules that all steps share: which
// columns must exist, and which orders of steps would leak.
class Binder {
 public:
  using MemberEdit = Projection::Output::MemberEdit;

  // Why a step looks for columns, which decides how strictly they must be there.
  enum class Purpose : uint8_t { kKeep, kConvert, kDrop, kMask, kRoute };
  // How much a mask loses of what tells values apart.
  enum class Loss : uint8_t { kNone, kSome, kConstant, kNull };

  // `named` are the plain column names in the steps. Those that the schema lacks are added, so
  // that every step agrees on what becomes of them.
  Binder(Plan& plan, std::span<const std::string_view> named);

  void Begin(StepIndex step, TableNames names_so_far);
  // Checks what no single step can.
  void Finish(Outlet outlet);

  [[nodiscard]] StepIndex step() const { return step_; }
  [[nodiscard]] const Schema& schema() const { return plan_.schema; }
  [[nodiscard]] const Projection& projection() const { return plan_.projection; }
  [[nodiscard]] TableNames names_so_far() const { return names_so_far_; }

  // Whether any of the patterns selects the table under these names.
  bool Selects(const config::Patterns& patterns, TableNames names);

  // The columns that each pattern selects, in the row's order, leaving out dropped ones.
  std::vector<std::vector<ColumnIndex>> Find(const config::Patterns& patterns, Purpose purpose,
                                             bool if_present);
  // The columns that the patterns lead into, apart from `whole`, which the step takes as they are.
  std::vector<Paths> FindInside(const config::Patterns& patterns, Purpose purpose, bool if_present,
                                const std::vector<ColumnIndex>& whole);
  // Such lists as one, without repeats and without the columns that `except` selects.
  std::vector<ColumnIndex> Merge(const std::vector<std::vector<ColumnIndex>>& lists,
                                 const config::Patterns& except);
  std::vector<ColumnIndex> FindAll(const config::Patterns& patterns, Purpose purpose,
                                   bool if_present, const config::Patterns& except = {});
  // Every column that is left, without those that `except` selects.
  std::vector<ColumnIndex> AllColumns(const config::Patterns& except = {});
  void SortInRowOrder(std::vector<ColumnIndex>& columns) const;

  // Loads a column. `effect` is what `check` says of it.
  BoundColumn Read(ColumnIndex column, std::string_view effect);
  // The same, for a column that decides where a row belongs.
  BoundColumn ReadToRoute(ColumnIndex column, std::string_view effect, bool may_guess,
                          bool assume_unchanged);

  // `how` is whatever decides the new value, for the plan's rules.
  void Rewrite(ColumnIndex column, Type type, std::string_view how);
  // The step then describes the masked values in the result.
  Projection::Output& Mask(ColumnIndex column, std::string_view how, Loss loss);
  void MaskInside(ColumnIndex column, std::string_view how, Loss loss, MemberEdit edit);
  void Drop(ColumnIndex column);
  void DropInside(ColumnIndex column, MemberEdit edit);
  void DropTable();
  void ReplaceKey(const std::vector<ColumnIndex>& columns, bool never_reused);
  // A filter that may guess lets a delete through whether the row has the columns or not.
  void Filter(const std::vector<ColumnIndex>& columns, bool may_guess);
  void Split(const std::vector<ColumnIndex>& columns, bool keep_parent_name);
  // `columns` are none where rows are dealt out, or there are no rows.
  void Shard(uint32_t count, const std::vector<ColumnIndex>& columns, bool independent);
  // Adds one of a routing step's settings to the plan's rules.
  void Rule(std::string_view setting);
  // Notes that the place of a row depends on the texts of these columns, in this order.
  void PlaceBy(const std::vector<ColumnIndex>& columns);
  void NeedWholeRow() { plan_.keys_place_rows = false; }
  void NeedRowOrder();
  void Add(Operator op) { plan_.operators.push_back(std::move(op)); }

  void Refuse(std::string cause, Plan::Problem::Kind kind = Plan::Problem::Kind::kOther);

 private:
  struct Track {
    bool present = false;
    bool in_name = false;
    bool hash_pending = false;
    bool wholly_masked = false;
    Loss loss = Loss::kNone;
    StepIndex lossy_by = kNoStep;
    StepIndex dropped_by = kNoStep;  // It, or a part of it.
    std::string rewrites;
  };

  [[nodiscard]] bool Exists(ColumnIndex column, bool if_present) const;
  std::vector<ColumnIndex> FindOne(const config::Pattern& pattern, Purpose purpose,
                                   bool if_present);
  [[nodiscard]] bool LeadsIntoColumn(const config::Pattern& pattern) const;
  std::optional<Paths> PathsInto(ColumnIndex column, const config::Patterns& patterns,
                                 const std::vector<bool>& names_column, Purpose purpose);
  void RequireMembers(Paths& paths, bool if_present);
  void Hide(ColumnIndex column, std::string_view how, Loss loss);
  void RefuseLossyKey(ColumnIndex column, Plan::Problem::Kind kind);
  void ReportMissing(const config::Pattern& pattern, Purpose purpose);
  void RefuseOtherCase(const config::Patterns& patterns, Purpose purpose);
  void RefuseDropped(ColumnIndex column);
  void Remove(const config::Patterns& except, std::vector<ColumnIndex>& columns);
  void Load(ColumnIndex column);
  void ColumnRule(ColumnIndex column);
  void RefuseMovesBetweenShards();

  Plan& plan_;
  std::vector<Projection::Output>& columns_;
  std::vector<Track> tracks_;
  std::vector<ColumnIndex> row_order_;
  StepIndex step_ = kNoStep;
  TableNames names_so_far_;
  bool keep_parent_name_ = true;
  std::vector<Plan::Use> shard_columns_;
};

}  // namespace tailrace
