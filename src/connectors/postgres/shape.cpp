#include "connectors/postgres/shape.h"

#include <algorithm>

#include "base/names.h"

namespace tailrace::postgres {
namespace {

using Identity = Relation::Identity;
using Indexes = std::vector<size_t>;

// Finds each column in the catalog, where they are in the same order. A column was renamed if the
// one in its place has its type and a new name: a dropped column would have left its place behind.
void Number(Shape& shape, const CatalogTable& now) {
  const auto is_known = [&](const CatalogTable::Column& column) {
    return std::ranges::find(shape.columns, column.name, &Shape::Column::name) !=
           shape.columns.end();
  };
  const auto takes_a_place = [](const CatalogTable::Column& c) { return c.sent || c.dropped; };
  auto next = now.columns.begin();
  for (Shape::Column& column : shape.columns) {
    auto found = std::find_if(next, now.columns.end(), is_known);
    if (found == now.columns.end() || found->name != column.name) {
      const auto in_its_place = std::find_if(next, found, takes_a_place);
      if (in_its_place == found) continue;
      next = in_its_place + 1;
      if (in_its_place->type != column.type_oid) continue;
      found = in_its_place;
    }
    column.number = found->number;
    column.required = found->not_null;
    next = found + 1;
  }
}

// Empty unless the rows hold all of it.
Indexes PrimaryKey(const Shape& shape, const CatalogTable& now) {
  Indexes key(std::ranges::count_if(now.columns, [](auto& column) { return column.key_rank > 0; }));
  for (const CatalogTable::Column& column : now.columns) {
    if (column.key_rank == 0) continue;
    const auto found = std::ranges::find(shape.columns, column.number, &Shape::Column::number);
    if (found == shape.columns.end()) return {};
    key.at(column.key_rank - 1) = found - shape.columns.begin();
  }
  return key;
}

Indexes Named(const Shape& shape, const std::vector<std::string>& names) {
  Indexes key;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(shape.columns, name, &Shape::Column::name);
    if (found == shape.columns.end()) return {};
    key.push_back(found - shape.columns.begin());
  }
  return key;
}

// A delete must hold the whole key, so the primary key serves only if the identity covers it.
Indexes ChooseKey(const Relation& relation, const Indexes& primary) {
  if (relation.identity == Identity::kFull || relation.identity == Identity::kNothing)
    return primary;
  Indexes identity;
  for (size_t i = 0; i < relation.columns.size(); ++i) {
    if (relation.columns[i].in_identity) identity.push_back(i);
  }
  const bool covered =
      std::ranges::all_of(primary, [&](size_t i) { return relation.columns[i].in_identity; });
  const bool serves = relation.identity == Identity::kIndex || primary.size() == identity.size();
  return !primary.empty() && covered && serves ? primary : identity;
}

// A part of an identity tells no rows apart.
void CheckIdentityIsSent(Shape& shape, const CatalogTable& now) {
  const auto unsent =
      std::ranges::find_if(now.columns, [](auto& c) { return c.in_identity && !c.sent; });
  if (unsent == now.columns.end()) return;
  if (!now.insert_only) {
    Fail(
        "table {}: column {} is in its replica identity, but is generated or left out of the "
        "publication. Publish it, or run ALTER TABLE {} REPLICA IDENTITY FULL",
        Quoted(shape.name.Qualified()), Quoted(unsent->name), SqlName(now.name));
  }
  shape.key.clear();
}

// A root's changes carry the old rows of its partitions, whatever identity the root has.
void FollowPartitions(Shape& shape, const CatalogTable& now) {
  if (shape.full_old_rows ? now.partitions_full : !shape.key.empty()) return;
  shape.full_old_rows = now.partitions_full;
  for (Shape::Column& column : shape.columns) column.in_old_row = shape.full_old_rows;
  for (const size_t index : shape.key) shape.columns[index].in_old_row = true;
}

}  // namespace

std::vector<std::string> Shape::KeyNames() const {
  std::vector<std::string> names(key.size());
  std::ranges::transform(key, names.begin(), [&](size_t index) { return columns[index].name; });
  return names;
}

TableFacts Shape::Facts() const {
  TableFacts facts{.key = KeyNames(),
                   .old_rows = {full_old_rows},
                   .insert_only = insert_only,
                   .ancestors = ancestors,
                   .starts_copy = starts_copy,
                   .id = oid};
  for (const Column& column : columns) {
    facts.types.emplace(column.name, column.type.Meaning());
    if (column.type.is_array()) {
      ColumnType element = column.type;
      element.delimiter = 0;
      facts.types.emplace(column.name + std::string(tailrace::Column::kElements),
                          element.Meaning());
    }
    if (column.in_old_row && !full_old_rows) facts.old_rows.columns.push_back(column.name);
  }
  return facts;
}

Shape ShapeOf(const Relation& relation, const std::optional<CatalogTable>& now,
              const std::vector<std::string>& last_key, Catalog& catalog) {
  Shape shape{.oid = relation.oid,
              .name = relation.name,
              .full_old_rows = relation.identity == Identity::kFull};
  for (const Relation::Column& column : relation.columns) {
    shape.columns.push_back({column.name, column.type, catalog.TypeOf(column.type, column.modifier),
                             column.in_identity});
  }
  if (now) Number(shape, *now);
  shape.key = ChooseKey(relation, now ? PrimaryKey(shape, *now) : Named(shape, last_key));
  if (now) {
    shape.ancestors.assign(now->names.begin(), now->names.end() - 1);
    shape.insert_only = now->insert_only;
    if (!shape.full_old_rows && relation.identity == now->identity)
      CheckIdentityIsSent(shape, *now);
    if (now->partitioned) FollowPartitions(shape, *now);
  }
  for (const size_t index : shape.key) shape.columns[index].required = true;
  return shape;
}

}  // namespace tailrace::postgres
