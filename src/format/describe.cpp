#include "format/describe.h"

#include <algorithm>

#include "base/fail.h"
#include "format/connect.h"
#include "format/record.h"

namespace tailrace {
namespace {

using Coverage = Schema::Coverage;
using Kind = Type::Kind;

// A key's schema name or a topic, which Debezium makes as `prefix.schema.table`.
std::string DerivedName(const Layout& layout, const connect::Wrapped& key) {
  const std::string name = json::Object(key.schema)["name"].Text();
  return name.ends_with(".Key") ? name.substr(0, name.rfind('.')) : layout.topic;
}

// A logical type in the schema block says more than a declaration can, and a plain one less.
Type Reconcile(Type given, Type declared, const Format& format) {
  if (declared.kind == Kind::kJson && format.has_placeholders && given.kind != Kind::kJson) {
    return {Kind::kJsonInText};
  }
  if (given.kind == Kind::kBytes) return declared.kind == Kind::kDecimal ? declared : given;
  return given.is_logical() ? given : declared;
}

// Gathers a message's columns from its schema block, its images, its key and the user's hints.
class SchemaBuilder {
 public:
  SchemaBuilder(Schema& schema, NameMap<ColumnIndex>& column_named)
      : schema_(schema), column_named_(column_named) {}

  ColumnIndex Add(const std::string& name, bool present = true) {
    const auto [entry, added] = column_named_.emplace(name, schema_.columns.size());
    if (added) schema_.columns.push_back({name, Type(), present});
    return entry->second;
  }

  void AddFields(const json::Node& struct_schema) {
    for (const connect::Field& field : connect::FieldsOf(struct_schema)) {
      Type& type = schema_.columns[Add(field.name)].type;
      if (type.kind == Kind::kUnknown) type = field.type();
    }
  }

  void AddDeclaredKey(const TableHints& hints) {
    for (const std::string& name : hints.key) {
      if (schema_.coverage == Coverage::kComplete && !column_named_.contains(name)) {
        std::vector<std::string_view> names(schema_.columns.size());
        std::ranges::transform(schema_.columns, names.begin(), &Column::name);
        Fail("table {}: source.tables gives it the key column {}, which it does not have{}",
             Quoted(schema_.table.Qualified()), Quoted(name), DidYouMean(name, names));
      }
      schema_.key.push_back(Add(name, /*present=*/false));
    }
  }

  void AddTypes(const NameMap<Type>& types, const Format& format) {
    for (Column& column : schema_.columns) {
      if (const auto declared = types.find(column.name); declared != types.end()) {
        column.type = Reconcile(column.type, declared->second, format);
      }
    }
  }

  void Finish(const TableHints& hints, bool old_rows_hold_filler, const Format& format) {
    schema_.insert_only |= hints.insert_only;
    for (const auto& [name, type] : hints.types) schema_.declared.push_back(name);
    AddTypes(hints.types, format);
    const bool all_real = hints.old_rows ? hints.old_rows->full : !old_rows_hold_filler;
    for (ColumnIndex index = 0; index < schema_.columns.size(); ++index) {
      Column& column = schema_.columns[index];
      column.real_in_old_row =
          all_real || schema_.InKey(index) ||
          (hints.old_rows && std::ranges::count(hints.old_rows->columns, column.name) > 0);
    }
  }

 private:
  Schema& schema_;
  NameMap<ColumnIndex>& column_named_;
};

void NameTable(Layout& layout, const Change& change, const connect::Wrapped& key,
               const Feed& feed) {
  const std::string recorded = layout.record["table"].Text();
  TableName outside = TableName::Parse(recorded.empty() ? feed.table : recorded);
  if (outside.name.empty() && change.insert_only) {
    outside.name = Feed::kPlainRowsTable;
  } else if (outside.name.empty()) {
    const std::string derived = DerivedName(layout, key);
    outside = TableName::ParseEnding(derived);
    // An underscore there may stand for any character that topics do not allow.
    layout.outside_name_in_doubt =
        std::ranges::count(derived, '.') < 2 || outside.Qualified().find('_') != std::string::npos;
    // So may anything in a live topic's name, which a connector's router could have chosen.
    layout.outside_name_in_doubt |= layout.framed && derived == layout.topic;
  }
  layout.outside_name = outside.Qualified();
  layout.outside_name_in_doubt |= outside.space.empty();
  layout.schema.table = change.table.value_or(outside);
  layout.unnamed_in_record = recorded != layout.schema.table.Qualified();
  if (layout.unnamed_in_record && !recorded.empty()) layout.schema.label = outside;
}

// The hole admits no null and no object, since those keys mean something else.
bool MarkScalarKey(const json::Node& key, Exemplar& exemplar) {
  if (!key.exists() || key.raw.front() > '9') return false;
  exemplar.MarkHole(key, key.is_string() ? kernels::kStringHole : kernels::kNumberHole);
  return true;
}

const TableFacts* FactsOf(const Layout& layout, const Feed& feed) {
  const json::Node& number = layout.record["facts"];
  if (feed.facts == nullptr || !number.exists()) return nullptr;
  return &(*feed.facts)[static_cast<uint32_t>(json::IntegerOf(number))];
}

// The catalog wins over the user's hints, which can only add to it.
TableHints ApplyFacts(const TableFacts& facts, Layout& layout, const Feed& feed) {
  Schema& schema = layout.schema;
  schema.label.reset();
  schema.ancestors = facts.ancestors;
  schema.starts_copy = facts.starts_copy;
  schema.id = facts.id;
  schema.from_catalog = true;
  schema.insert_only = facts.insert_only;
  if (layout.operation == Operation::kDelete) schema.coverage = Coverage::kComplete;
  layout.may_omit = false;
  TableHints hints = feed.tables.Find(schema.table, facts.ancestors);
  if (!facts.key.empty()) hints.key = facts.key;
  hints.old_rows = facts.old_rows;
  return hints;
}

TableHints HintsFor(Layout& layout, const TableFacts* facts, const Feed& feed) {
  const TableName& table = layout.schema.table;
  TableHints hints = facts != nullptr ? ApplyFacts(*facts, layout, feed) : feed.tables.Find(table);
  if (hints.insert_only && HasOldRow(layout.operation)) {
    Fail("table {}: source.tables declares it insert_only, but this message updates or deletes",
         Quoted(table.Qualified()));
  }
  return hints;
}

void DescribeTable(Layout& layout, const Change& change, const Feed& feed, bool loose) {
  // A truncate's key belongs to no row.
  const bool keyed = change.operation != Operation::kTruncate;
  const connect::Wrapped key = connect::Wrapped::OfKey(keyed ? layout.key : json::Node());
  NameTable(layout, change, key, feed);
  Schema& schema = layout.schema;
  schema.coverage = change.coverage;
  layout.may_omit = change.operation == Operation::kUpdate && !layout.row_schema.exists();
  const TableFacts* facts = FactsOf(layout, feed);
  const TableHints hints = HintsFor(layout, facts, feed);
  schema.insert_only |= change.insert_only;

  struct Value {
    ColumnIndex column;
    Slot Layout::Slots::* slot;
    json::Node node;
  };
  std::vector<Value> values;
  SchemaBuilder builder(schema, layout.column_named);
  const auto add_values = [&](const json::Object& row, Slot Layout::Slots::* slot) {
    for (const json::Node& node : row.members()) {
      values.push_back({builder.Add(node.name), slot, {node.raw}});
      if (slot == &Layout::Slots::key) schema.key.push_back(values.back().column);
    }
  };
  builder.AddFields(layout.row_schema);
  add_values(change.after, &Layout::Slots::after);
  const size_t new_columns = schema.columns.size();
  add_values(change.before, &Layout::Slots::before);
  for (Column& column : std::span(schema.columns).subspan(new_columns)) {
    column.only_in_old_row = layout.may_omit;
  }
  if (key.payload.is_object()) {
    add_values(json::Object(key.payload), &Layout::Slots::key);
    builder.AddFields(key.schema);
  } else if (keyed) {
    builder.AddDeclaredKey(hints);
    layout.scalar_key = MarkScalarKey(key.payload, layout.exemplar) && schema.key.size() == 1;
    if (layout.scalar_key) {
      values.push_back({schema.key.front(), &Layout::Slots::key, key.payload});
    } else {
      layout.opaque_key = key.payload.has_value();
    }
  }
  if (facts != nullptr) builder.AddTypes(facts->types, *feed.format);
  builder.Finish(hints, change.old_rows_hold_filler, *feed.format);

  if (loose) {
    std::erase_if(values, [](const Value& value) { return value.slot == &Layout::Slots::after; });
    layout.exemplar.MarkHole(layout.value, kernels::kNestedHole);
  }
  for (const Value& value : values) {
    if (!value.node.is(key.payload)) layout.exemplar.MarkHole(value.node);
  }
  layout.exemplar.Seal();
  if (loose) layout.loose_row = layout.exemplar.SlotOf(layout.value);
  layout.slots.resize(schema.columns.size());
  for (const Value& value : values) {
    layout.slots[value.column].*value.slot = layout.exemplar.SlotOf(value.node);
  }
  layout.matched_rules = hints.rules;
  layout.untyped_key = layout.row_schema.exists() && !key.schema.exists();
  layout.old_row_only_on_change =
      change.old_rows_hold_filler && hints.old_rows && !hints.old_rows->full;
}

}  // namespace

std::unique_ptr<Layout> Describe(std::string_view line, const Feed& feed, bool loose) {
  auto layout = std::make_unique<Layout>(line);
  layout->value = layout->exemplar.root();
  if (feed.framing == Framing::kRecord) DescribeRecord(*layout, feed.facts != nullptr);
  const Change change = feed.format->describe(*layout);
  layout->operation = change.operation;
  if (change.operation == Operation::kTombstone &&
      !connect::Wrapped::OfKey(layout->key).payload.has_value()) {
    layout->operation = Operation::kEmpty;
  }
  if (layout->has_table()) {
    DescribeTable(*layout, change, feed, loose);
  } else {
    if (layout->operation != Operation::kEmpty) layout->exemplar.MarkHole(layout->key);
    layout->exemplar.Seal();
  }
  return layout;
}

Schema DeclaredSchema(const TableName& table, const Feed& feed) {
  Schema schema{.table = table, .coverage = Schema::Coverage::kNoRow};
  const TableHints hints = feed.tables.Find(table);
  NameMap<ColumnIndex> column_named;
  SchemaBuilder builder(schema, column_named);
  builder.AddDeclaredKey(hints);
  for (const auto& [name, type] : hints.types) builder.Add(name);
  builder.Finish(hints, false, *feed.format);
  return schema;
}

}  // namespace tailrace
