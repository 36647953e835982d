// The binder's rules for columns that steps make of the members of others, or give a new name.

#include <algorithm>

#include "model/value.h"
#include "transform/binder.h"
#include "transform/cell_value.h"

namespace tailrace {
namespace {

const std::string& PathOf(const config::Pattern& pattern) {
  return pattern.path() != nullptr ? pattern.path()->text : pattern.text();
}

}  // namespace

Binder::Heritage Binder::HeritageOf(ColumnIndex column) const {
  Heritage heritage = tracks_[column];
  const std::string& name = columns_[column].name;
  Ancestry ancestry = heritage.ancestry ? *heritage.ancestry : Ancestry{name};
  if (std::ranges::count(ancestry.paths, name) == 0) ancestry.paths.push_back(name);
  heritage.ancestry = std::make_shared<const Ancestry>(std::move(ancestry));
  return heritage;
}

std::vector<ColumnIndex> Binder::HeirsOf(std::string_view name) const {
  std::vector<ColumnIndex> heirs;
  const auto is_it = [&](const std::string& known, bool /*of_element*/) { return known == name; };
  for (const ColumnIndex column : row_order_) {
    const Track& track = tracks_[column];
    if (track.ancestry && !columns_[column].dropped && track.ancestry->Any(is_it)) {
      heirs.push_back(column);
    }
  }
  return heirs;
}

bool Binder::Inherits(ColumnIndex column, const config::Pattern& pattern, Purpose purpose) const {
  // A true pattern that keeps may have been written to leave such columns out.
  const bool counts = purpose == Purpose::kDrop || purpose == Purpose::kMask ||
                      (purpose == Purpose::kKeep && pattern.plain());
  const std::shared_ptr<const Ancestry>& ancestry = tracks_[column].ancestry;
  return counts && ancestry && ancestry->AnswersTo(pattern);
}

void Binder::Open(const BoundColumn& column, std::optional<std::string_view> separator) {
  Formula formula;
  AddInput(column.index, formula);
  Stem& stem = stems_.emplace_back(Stem{column.index, column.cell, std::move(formula)});
  if (separator) stem.prefixes = {column.name + std::string(*separator), column.name + '.'};
  // What an earlier step has kept only the column of may be inside it.
  for (const ColumnIndex index : row_order_) {
    Projection::Output& named = columns_[index];
    if (Has(index) || !named.dropped || StemOf(named.name) != &stem ||
        columns_[column.index].Inside(named.name, Projection::Output::Shape::kScalar).dropped) {
      continue;
    }
    named.dropped = false;
    tracks_[index].dropped_by = kNoStep;
  }
}

const Binder::Stem* Binder::StemOf(std::string_view name) const {
  const Stem* nearest = nullptr;
  size_t longest = 0;
  for (const Stem& stem : stems_) {
    if (stem.prefixes.empty()) {
      nearest = &stem;
      longest = 0;
    }
    for (const std::string& prefix : stem.prefixes) {
      if (prefix.size() < longest || !name.starts_with(prefix)) continue;
      nearest = &stem;
      longest = prefix.size();
    }
  }
  return nearest;
}

const Binder::Stem* Binder::StemOfAbsent(ColumnIndex column) const {
  const Track& track = tracks_[column];
  const bool is_own = track.present || column < schema().columns.size();
  if (stems_.empty() || !track.in_row || (is_own && !track.gone)) return nullptr;
  const auto opened = std::ranges::find(stems_, column, &Stem::column);
  return opened != stems_.end() ? &*opened : StemOf(columns_[column].name);
}

void Binder::LoadAbsent(const Stem& stem, uint32_t cell) {
  Add([whole = stem.cell, cell, absent = AbsentCell()](Batch& batch, Workspace& /*workspace*/) {
    for (const uint32_t row : batch.selection) {
      const Cell& source = batch.at(whole, row);
      Cell& member = batch.at(cell, row) = source.known() ? absent : UnknownLike(source);
      if (source.origin == Cell::Origin::kAssumed) member.origin = source.origin;
    }
  });
}

void Binder::Retire(ColumnIndex column, std::string_view effect) {
  Projection::Output& output = columns_[column];
  output.dropped = tracks_[column].gone = true;
  output.cell = Projection::Output::kNotLoaded;
  output.type = {};
  plan_.effects.push_back({step_, column, effect});
}

// As for a path, the table's first value that could hold the member must have it.
bool Binder::Seek(const config::Pattern& pattern, bool found) {
  const std::string& path = PathOf(pattern);
  const Stem* stem = StemOf(path);
  if (!found && stem == nullptr) return false;
  if (stems_.empty() || schema().Declares(path)) return true;
  if (!found && stem->formula.inputs.empty()) return false;
  const auto sought = static_cast<uint32_t>(plan_.sought.size());
  plan_.sought.push_back({step_, found ? 0 : stem->formula.inputs.front(), path});
  Add([sought, found, cell = found ? 0 : stem->cell](Batch& batch, Workspace& workspace) {
    for (const uint32_t row : found ? batch.selection.first(1) : batch.selection) {
      const Cell& whole = batch.at(cell, row);
      const bool could_hold = whole.state == Cell::State::kValue && whole.json() != "{}";
      if (!found && (!could_hold || batch.routes[row].failure != 0)) continue;
      workspace.sightings.push_back({sought, found, batch.routes[row].sighting});
      batch.routes[row].sighting = static_cast<uint32_t>(workspace.sightings.size());
    }
  });
  return true;
}

void Binder::GuardStems(const config::Pattern& pattern, const std::vector<ColumnIndex>& found) {
  Formula sources;
  if (const Stem* stem = StemOf(PathOf(pattern))) sources = stem->formula;
  for (const ColumnIndex column : found) {
    if (tracks_[column].ancestry) AddInput(column, sources);
  }
  for (const ColumnIndex source : sources.inputs) Guard(source);
}

void Binder::Arrange(std::span<const ColumnIndex> order) {
  if (!schema().insert_only) return;
  const std::vector<ColumnIndex> now = RowColumns();
  auto place = now.begin();
  for (const ColumnIndex column : order) {
    place = std::find(place, now.end(), column);
    if (place == now.end()) MoveToEnd(column);
  }
}

void Binder::NoteAsRagged(const BoundColumn& column) {
  plan_.ragged.push_back({{step_, column.index}, column.cell});
}

}  // namespace tailrace
