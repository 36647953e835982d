#include "transform/binder.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/names.h"
#include "model/value.h"

namespace tailrace {
namespace {

using Coverage = Schema::Coverage;
using Purpose = Binder::Purpose;
using ProblemKind = Plan::Problem::Kind;

bool Guards(Purpose purpose) { return purpose >= Purpose::kDrop; }

bool MustNotBeDropped(const config::Pattern& pattern, Purpose purpose, bool if_present) {
  return pattern.plain() && purpose != Purpose::kKeep && purpose != Purpose::kDrop &&
         (purpose == Purpose::kRoute || !if_present);
}

}  // namespace

Binder::Binder(Plan& plan, std::span<const std::string_view> named)
    : plan_(plan), columns_(plan.projection.columns) {
  columns_.reserve(schema().columns.size() + named.size());
  for (const Column& column : schema().columns) {
    columns_.push_back({column.name, column.type});
    tracks_.push_back({{}, column.present});
  }
  row_order_.resize(columns_.size());
  std::iota(row_order_.begin(), row_order_.end(), 0);
  for (const ColumnIndex column : row_order_) named_.emplace(columns_[column].name, column);
  for (const std::string_view name : named) Named(name);
  plan_.projection.key = schema().key;
  if (schema().json_schema) DescribeByJsonSchema();
}

void Binder::Finish(Outlet outlet) {
  plan_.projection.has_siblings = !plan_.copies.empty() || !schema().copies.empty();
  // All must agree on whether a tombstone is absorbed.
  if (projection().has_siblings) NeedWholeRow();
  if (plan_.dropped_by != kNoStep) {
    // Nothing of the table leaves, so nothing that earlier steps asked of it matters.
    plan_.operators.clear();
    plan_.problems.clear();
    plan_.needs_old_value.clear();
    plan_.warnings.clear();
    plan_.probes = false;
    plan_.projection.inherited_cells = 0;
    plan_.rules = "dropped";
    return;
  }
  RefuseRecordsWithoutKey();
  if (!keep_parent_name_) plan_.projection.table.name.clear();
  // A partial row may have to be written as its key alone.
  const bool writes_key = outlet.keyed || schema().coverage == Coverage::kPartial;
  plan_.routes |=
      std::ranges::any_of(projection().key, [&](auto c) { return columns_[c].rewritten; });
  for (const ColumnIndex column : projection().key) {
    if (tracks_[column].dropped_by != kNoStep && !tracks_[column].may_be_kept) {
      step_ = tracks_[column].dropped_by;
      Refuse(fmt::format(
          "column {} is part of the key and cannot {}. Keep it, mask it, or "
          "choose another key with {}",
          Quoted(columns_[column].name), columns_[column].dropped ? "be dropped" : "lose members",
          schema().json_schema ? "__key_properties__ or a `key` step" : "a `key` step"));
    }
    RefuseLossyKey(column, ProblemKind::kOther);
    if (plan_.routes || writes_key) Load(column);
    if (columns_[column].rewritten) ColumnRule(column);
  }
  for (ColumnIndex column = 0; outlet.whole_rows && column < schema().columns.size(); ++column) {
    if (!columns_[column].dropped) Load(column);
  }
  Rule(projection().table.Qualified());
  if (outlet.merges_shards) RefuseMovesBetweenShards();
  FinishFormulas();
}

void Binder::RefuseLossyKey(ColumnIndex column, ProblemKind kind) {
  if (tracks_[column].loss == Loss::kNone) return;
  const StepIndex step = std::exchange(step_, tracks_[column].lossy_by);
  Refuse(fmt::format("column {} is part of the key, and this mask is lossy: different rows could "
                     "get the same key. Use `with: uuid` or a hash of at least 32 characters, or "
                     "choose another key with a `key` step",
                     Quoted(columns_[column].name)),
         kind);
  step_ = step;
}

// A consumer merges the shards in any order, so a moved row's delete could land after its insert.
void Binder::RefuseMovesBetweenShards() {
  if (schema().insert_only || plan_.independent_shards || projection().shards == 1) return;
  const auto outside = std::ranges::find_if(shard_columns_, [&](Plan::Use use) {
    return std::ranges::count(projection().key, use.column) == 0;
  });
  if (outside == shard_columns_.end()) return;
  step_ = outside->step;
  Refuse(fmt::format(
      "column {} picks the shard but is not in the output key. Shards of one topic or stream are "
      "in "
      "no order with each other, so the delete of a row that moves could land after its insert.\n"
      "  Add the column to the key with a `key` step, put {{shard}} in the topic, or set "
      "independent: true on this step if each shard feeds a replica of its own.\n"
      "  If the table's rows never change, set insert_only: true for it in source.tables",
      Quoted(columns_[outside->column].name)));
}

bool Binder::Selects(const config::Patterns& patterns, TableNames names) {
  bool selected = false;
  for (const config::Pattern& pattern : patterns) {
    if (std::ranges::none_of(names, [&](const auto& name) { return pattern.Matches(name); })) {
      continue;
    }
    plan_.matched_rules.push_back(pattern.rule());
    selected = true;
  }
  return selected;
}

// A partial row cannot tell whether the table has a column. Where the table may lack it, the plan
// assumes so, and the ordered stage checks that against the table's complete rows.
bool Binder::Exists(ColumnIndex column, bool if_present) const {
  if (tracks_[column].present || StemOfAbsent(column) != nullptr) return true;
  if (coverage() != Coverage::kPartial) return coverage() != Coverage::kComplete;
  return !if_present || schema().Declares(columns_[column].name);
}

std::vector<std::vector<ColumnIndex>> Binder::Find(const config::Patterns& patterns,
                                                   Purpose purpose, bool if_present) {
  if (Guards(purpose)) RefuseOtherCase(patterns, purpose);
  std::vector<std::vector<ColumnIndex>> found;
  for (const config::Pattern& pattern : patterns) {
    found.push_back(FindOne(pattern, purpose, if_present));
  }
  return found;
}

std::vector<ColumnIndex> Binder::FindOne(const config::Pattern& pattern, Purpose purpose,
                                         bool if_present) {
  plan_.reads_columns = true;
  std::vector<ColumnIndex> found;
  bool seen = false;
  const bool may_lapse = if_present || !pattern.plain();
  for (const ColumnIndex column : row_order_) {
    if (!Exists(column, if_present)) continue;
    const bool is_named = pattern.Matches(columns_[column].name);
    if (!is_named && !Inherits(column, pattern, purpose)) continue;
    const Track& track = tracks_[column];
    seen |= track.present && (!track.gone || purpose != Purpose::kRoute);
    if (Guards(purpose)) NoteGuard(column, may_lapse);
    if (track.gone ? purpose == Purpose::kRoute : !columns_[column].dropped || track.may_be_kept) {
      found.push_back(column);
    } else if (is_named && !track.gone && MustNotBeDropped(pattern, purpose, if_present)) {
      RefuseDropped(column);
    }
  }
  if (seen) plan_.matched_rules.push_back(pattern.rule());
  if (!Guards(purpose)) return found;
  if (!seen) RefuseIfPosition(pattern);
  if (!if_present) RequireMatch(pattern, purpose, seen);
  if (may_lapse) GuardStems(pattern, found);
  // Its tombstones could not tell that the step passes this table by.
  if (found.empty() && purpose == Purpose::kRoute) NeedWholeRow();
  return found;
}

void Binder::NoteGuard(ColumnIndex column, bool may_lapse) {
  if (column >= schema().columns.size() || !schema().columns[column].present) return;
  plan_.guarded.push_back({step_, column});
  plan_.guards_may_lapse |= may_lapse && schema().coverage != Coverage::kSparse;
}

void Binder::RequireMatch(const config::Pattern& pattern, Purpose purpose, bool seen) {
  if (purpose == Purpose::kRoute) {
    const bool may_be_member = pattern.plain() && StemOfAbsent(Named(pattern.text())) != nullptr;
    if (!seen && !may_be_member) ReportMissing(pattern, purpose);
  } else if (pattern.plain() && (seen || !LeadsIntoColumn(pattern)) && !Seek(pattern, seen)) {
    ReportMissing(pattern, purpose);
  }
}

void Binder::Require(const config::Pattern& pattern) {
  if (coverage() == Coverage::kComplete && !Has(Named(pattern.text()))) {
    ReportMissing(pattern, Purpose::kConvert);
  }
}

void Binder::ReportMissing(const config::Pattern& pattern, Purpose purpose) {
  std::vector<std::string_view> present;
  for (const ColumnIndex column : row_order_) {
    if (Has(column)) present.emplace_back(columns_[column].name);
  }
  const std::string column = Quoted(pattern.text()) + DidYouMean(pattern.text(), present);
  // Skipping a routing step for some sparse rows would leave them with no place.
  if (coverage() == Coverage::kComplete || (coverage() == Coverage::kSparse && !pattern.plain())) {
    Refuse(fmt::format("there is no column {}. Correct the name, limit the step with `tables`, or "
                       "let a table lack it with `if_present: true`",
                       column),
           purpose == Purpose::kRoute ? ProblemKind::kOther : ProblemKind::kNoColumnToHide);
    return;
  }
  // A routing step finds the column not sent, or NULL, and has its own rules for that.
  if (schema().coverage == Coverage::kNoRow || (purpose == Purpose::kRoute && pattern.plain()) ||
      schema().Declares(pattern.text()) || plan_.unproven) {
    return;
  }
  plan_.unproven = {
      ProblemKind::kOther, step_,
      fmt::format("the table's first {} has no column {}. If the name is right, list it under "
                  "`types` in source.tables, limit the step with `tables`, or set "
                  "`if_present: true`",
                  coverage() == Coverage::kSparse ? "row" : "message is not a whole row, and",
                  column)};
}

void Binder::RefuseOtherCase(const config::Patterns& patterns, Purpose purpose) {
  const auto may_enter = [&](const config::Pattern& pattern) {
    return purpose != Purpose::kRoute && pattern.path() != nullptr && pattern.path()->has_lone_dot;
  };
  for (const ColumnIndex index : row_order_) {
    const std::shared_ptr<const Ancestry>& ancestry = tracks_[index].ancestry;
    // A key is often written by other code than its row, so it is held to the same rule.
    if (coverage() != Coverage::kSparse && !schema().InKey(index) && !ancestry) continue;
    if (index >= schema().columns.size() && !Has(index)) continue;
    const Projection::Output& column = columns_[index];
    const auto near = std::ranges::find_if(patterns, [&](const config::Pattern& p) {
      const auto matches = [&](const std::string& name, bool /*of_element*/) {
        return p.MatchesIgnoringCase(name) ||
               (p.path() != nullptr && !p.path()->each && EqualIgnoringCase(p.path()->text, name));
      };
      return p.MatchesIgnoringCase(column.name) ||
             (ancestry && purpose != Purpose::kRoute && ancestry->Any(matches)) ||
             (may_enter(p) && p.path()->EntersIgnoringCase(column.name));
    });
    const auto covers_near = [&](const config::Pattern& p) {
      return p.Matches(column.name) || Inherits(index, p, purpose) ||
             (may_enter(p) && p.path()->Enters(column.name) &&
              EqualIgnoringCase(p.text(), near->text()));
    };
    if (near == patterns.end() || std::ranges::any_of(patterns, covers_near)) continue;
    Refuse(
        fmt::format("column {} differs from the rule {} only in letter case. Name it in the "
                    "step too, or correct the rule",
                    Quoted(column.name), Quoted(near->text())));
  }
}

void Binder::RefuseDropped(ColumnIndex column) {
  if (tracks_[column].may_be_kept) return;
  Refuse(fmt::format("column {} is read after an earlier step dropped {}. Drop it later",
                     Quoted(columns_[column].name), columns_[column].dropped ? "it" : "part of it"),
         ProblemKind::kLeakingOrder);
}

std::vector<ColumnIndex> Binder::FindAll(const config::Patterns& patterns, Purpose purpose,
                                         bool if_present, const config::Patterns& except) {
  return Merge(Find(patterns, purpose, if_present), except);
}

std::vector<ColumnIndex> Binder::Merge(const std::vector<std::vector<ColumnIndex>>& lists,
                                       const config::Patterns& except) {
  std::vector<ColumnIndex> all;
  std::vector<bool> taken(columns_.size());
  for (const std::vector<ColumnIndex>& found : lists) {
    for (const ColumnIndex column : found) {
      if (!taken[column]) all.push_back(column);
      taken[column] = true;
    }
  }
  Remove(except, all);
  return all;
}

std::vector<ColumnIndex> Binder::AllColumns(const config::Patterns& except) {
  plan_.reads_columns = true;
  std::vector<ColumnIndex> all = row_order_;
  std::erase_if(all,
                [&](auto column) { return !Exists(column, false) || columns_[column].dropped; });
  Remove(except, all);
  return all;
}

void Binder::Remove(const config::Patterns& except, std::vector<ColumnIndex>& columns) {
  if (except.empty()) return;
  std::vector<bool> excepted(columns_.size());
  for (const ColumnIndex column : FindAll(except, Purpose::kKeep, false)) excepted[column] = true;
  std::erase_if(columns, [&](ColumnIndex column) { return excepted[column]; });
}

void Binder::SortInRowOrder(std::vector<ColumnIndex>& columns) const {
  std::vector<size_t> rank(columns_.size());
  for (size_t i = 0; i < row_order_.size(); ++i) rank[row_order_[i]] = i;
  std::ranges::sort(columns, {}, [&](ColumnIndex column) { return rank[column]; });
}

void Binder::NeedRowOrder() {
  NeedWholeRow();
  if (schema().coverage != Coverage::kPartial || schema().columns.size() > schema().key.size()) {
    return;
  }
  plan_.unproven = {ProblemKind::kOther, step_,
                    "it needs the order of the table's columns, and the table's first message "
                    "holds only its key"};
}

void Binder::Load(ColumnIndex column) {
  Projection::Output& output = columns_[column];
  if (output.loaded()) return;
  output.cell = NewCell();
  if (const Stem* stem = StemOfAbsent(column)) {
    LoadAbsent(*stem, output.cell);
    return;
  }
  if (Has(column) || coverage() == schema().coverage) {
    output.source_cell = output.cell;
    return;
  }
  Add([cell = output.cell](Batch& batch, Workspace& /*workspace*/) {
    std::ranges::fill(batch.column(cell), AbsentCell());
  });
}

BoundColumn Binder::Read(ColumnIndex column, std::string_view effect) {
  if (columns_[column].dropped && tracks_[column].in_row && !tracks_[column].gone) {
    RefuseDropped(column);
  }
  if (tracks_[column].hash_pending) {
    Add([](Batch& /*batch*/, Workspace& workspace) { workspace.hmac.Flush(); });
    for (Track& track : tracks_) track.hash_pending = false;
  }
  Load(column);
  plan_.effects.push_back({step_, column, effect});
  return {column, columns_[column].cell, columns_[column].type, columns_[column].name};
}

BoundColumn Binder::ReadToRoute(ColumnIndex column, std::string_view effect, bool may_guess,
                                bool assume_unchanged) {
  if (tracks_[column].dropped_by != kNoStep) RefuseDropped(column);
  Formula sources;
  AddInput(column, sources);
  if (sources.varies) RefuseToRouteByChance(Quoted(columns_[column].name));
  if (!tracks_[column].in_row) NeedWholeRow();
  ColumnRule(column);
  for (const ColumnIndex source : sources.inputs) {
    if (!schema().InKey(source)) NeedWholeRow();
    columns_[source].assumed_unchanged |= assume_unchanged;
    if (!may_guess) NeedOldValue(source);
  }
  return Read(column, effect);
}

void Binder::NeedOldValue(ColumnIndex source) {
  if (source < schema().columns.size() && !schema().columns[source].real_in_old_row) {
    plan_.needs_old_value.push_back({step_, source});
  }
}

void Binder::Rule(std::string_view setting) {
  plan_.rules += fmt::format("{}:{},", setting.size(), setting);
}

void Binder::ColumnRule(ColumnIndex column) {
  const Type type = column < schema().columns.size() ? schema().columns[column].type : Type();
  Rule(columns_[column].name + tracks_[column].rewrites);
  if (type.is_logical()) Rule(type.Describe());
}

void Binder::Rewrite(ColumnIndex column, Type type, std::string_view how) {
  tracks_[column].rewrites += fmt::format("\n{}", how);
  columns_[column].Retype(type);
}

void Binder::Hide(ColumnIndex column, std::string_view how, Loss loss) {
  Track& track = tracks_[column];
  if (track.in_name) {
    Refuse(fmt::format("column {} is masked after an earlier `split` put its values in table "
                       "names. Mask it before the split",
                       Quoted(columns_[column].name)),
           ProblemKind::kLeakingOrder);
  }
  if (track.published) {
    Refuse(fmt::format("column {} is masked after an earlier `set` put it in a key, a topic or a "
                       "header. Mask it before that step",
                       Quoted(columns_[column].name)),
           ProblemKind::kLeakingOrder);
  }
  track.rewrites += fmt::format("\n{}", how);
  track.hash_pending = true;
  if (loss > track.loss) {
    track.loss = loss;
    track.lossy_by = step_;
    columns_[column].lossy = true;
  }
  columns_[column].rewritten = columns_[column].masked = true;
}

Projection::Output& Binder::Mask(ColumnIndex column, std::string_view how, Loss loss) {
  Hide(column, how, loss);
  tracks_[column].wholly_masked = true;
  return columns_[column];
}

void Binder::Drop(ColumnIndex column) {
  columns_[column].dropped = true;
  tracks_[column].may_be_kept = false;
  tracks_[column].dropped_by = step_;
  plan_.effects.push_back({step_, column, "dropped"});
}

void Binder::DropUnlessKey(ColumnIndex column) {
  Drop(column);
  tracks_[column].may_be_kept = schema().coverage == Coverage::kNoRow && projection().key.empty();
}

void Binder::DropTable() { plan_.dropped_by = step_; }

void Binder::NoteReuseOfKeys(const std::vector<ColumnIndex>& key, bool never_reused) {
  const auto kept = [&](ColumnIndex column) {
    return std::ranges::any_of(key, [&](ColumnIndex part) {
      const std::optional<Formula>& formula = columns_[part].formula;
      return formula ? std::ranges::count(formula->inputs, column) > 0 : part == column;
    });
  };
  // With no source key, nothing says that one row's changes share a partition.
  const bool holds_source_key = !schema().key.empty() && std::ranges::all_of(schema().key, kept);
  plan_.reuses_keys = never_reused || holds_source_key || schema().insert_only ? kNoStep : step_;
}

void Binder::ReplaceKey(const std::vector<ColumnIndex>& columns, bool never_reused) {
  NoteReuseOfKeys(columns, never_reused);
  unkeyed_by_ = kNoStep;
  plan_.routes = plan_.projection.key_replaced = true;
  for (const ColumnIndex column : columns) RefuseLossyKey(column, ProblemKind::kLeakingOrder);
  plan_.projection.key = columns;
  if (columns.size() == 1) return;
  // As in Data Transfer, whose shard numbers depend on it.
  std::erase_if(row_order_, [&](ColumnIndex c) { return std::ranges::count(columns, c) > 0; });
  row_order_.insert(row_order_.begin(), columns.begin(), columns.end());
}

void Binder::Filter(const std::vector<ColumnIndex>& columns, bool may_guess) {
  plan_.routes = true;
  for (const ColumnIndex column : columns) {
    plan_.placing.push_back({columns_[column].name, 0, may_guess});
    if (tracks_[column].loss != Loss::kNull) continue;
    Refuse(fmt::format("column {} is tested after an earlier step masked it with null, so every "
                       "row looks alike. Filter before the mask",
                       Quoted(columns_[column].name)),
           ProblemKind::kLeakingOrder);
  }
}

void Binder::Split(const std::vector<ColumnIndex>& columns, bool keep_parent_name) {
  if (projection().Written(Part::kTopic)) Refuse("a table whose topic is set cannot be split");
  plan_.routes = plan_.projection.split = splits_ = true;
  keep_parent_name_ &= keep_parent_name;
  for (const ColumnIndex column : columns)
    tracks_[column].in_name |= !tracks_[column].wholly_masked;
}

void Binder::Shard(uint32_t count, const std::vector<ColumnIndex>& columns, bool independent) {
  if (count != 0 && projection().Written(Part::kPartition)) {
    Refuse("a table whose partition is set cannot be sharded");
  }
  shard_columns_.clear();
  for (const ColumnIndex column : columns) shard_columns_.push_back({step_, column});
  plan_.independent_shards = independent;
  plan_.routes = true;
  plan_.projection.shards = count;
}

void Binder::PlaceBy(const std::vector<ColumnIndex>& columns) {
  const auto is_uniform = [&](ColumnIndex c) { return tracks_[c].loss >= Loss::kConstant; };
  if (!columns.empty() && std::ranges::all_of(columns, is_uniform)) {
    Refuse(
        fmt::format("column {} places rows after an earlier step gave them all one value. Use "
                    "another column, or mask this one with a hash",
                    Quoted(columns_[columns.front()].name)));
  }
  for (const ColumnIndex column : columns) {
    // The source's type, since the text of a masked value depends on it too.
    const Type type = column < schema().columns.size() ? schema().columns[column].type : Type();
    const bool is_number = type.kind == Type::Kind::kDecimal || type.kind == Type::Kind::kNumber;
    plan_.placing.push_back({columns_[column].name, is_number ? type.scale : 0, false});
  }
}

void Binder::RefuseComparingMasked(std::string_view column) {
  Refuse(
      fmt::format("column {} is compared after an earlier step masked it. Filter before the mask",
                  Quoted(column)),
      ProblemKind::kLeakingOrder);
}

void Binder::Refuse(std::string cause, ProblemKind kind) {
  const auto same = [&](const Plan::Problem& p) { return p.step == step_ && p.cause == cause; };
  if (std::ranges::none_of(plan_.problems, same)) {
    plan_.problems.push_back({kind, step_, std::move(cause)});
  }
}

}  // namespace tailrace
