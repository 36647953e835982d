#include "bench/feed/table.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tailrace::bench {
namespace {

constexpr Type kInt32 = {R"("type":"int32")", "integer", "int(11)", 4, "int32"};
constexpr Type kInt64 = {R"("type":"int64")", "bigint", "bigint(20)", -5, "int64", Kind::kLong};
constexpr Type kDouble = {R"("type":"double")", "double precision", "double", 8, "double"};
constexpr Type kString = {R"("type":"string")", "text", "varchar(255)", 12, "utf8"};
constexpr Type kDate = {R"("type":"int32","name":"io.debezium.time.Date","version":1)",
                        "date",
                        "date",
                        91,
                        "date",
                        Kind::kDate};
constexpr Type kTimestamp = {
    R"("type":"int64","name":"io.debezium.time.MicroTimestamp","version":1)",
    "timestamp without time zone",
    "datetime(6)",
    93,
    "timestamp",
    Kind::kTimestamp};

// Only the varied tables have these, and only Debezium writes those tables.
constexpr Type kBoolean = {R"("type":"boolean")"};
constexpr Type kTags = {R"("type":"array","items":{"type":"string","optional":true})"};
constexpr Type kPoint = {
    R"("type":"struct","fields":[{"type":"double","optional":false,"field":"x"},)"
    R"({"type":"double","optional":false,"field":"y"}])"};
constexpr Type kItems = {
    R"("type":"array","items":{"type":"struct","fields":[)"
    R"({"type":"int64","optional":false,"field":"product_id"},)"
    R"({"type":"int32","optional":false,"field":"quantity"},)"
    R"({"type":"array","items":{"type":"string","optional":true},"optional":false,"field":"tags"})"
    R"(],"optional":false})"};

constexpr Column kOrdersColumns[] = {
    {"id", kInt64, WriteId},
    {"customer_id", kInt64, WriteReference},
    {"customer_name", kString, WriteName},
    {"email", kString, WriteEmail},
    {"phone", kString, WritePhone, 8},
    {"amount", kDouble, WriteAmount},
    {"currency", kString, WriteCurrency},
    {"status", kString, WriteStatus},
    {"card_number", kString, WriteCardNumber, 10},
    {"payment_id", kString, WriteToken},
    {"shipping_address", kString, WriteAddress},
    {"note", kString, WriteNote, 40},
    {"internal_score", kInt32, WriteCount},
    {"internal_note", kString, WriteNote, 50},
    {"shipped_on", kDate, WriteShippedOn},
    {"updated_at", kTimestamp, WriteUpdatedAt},
};

constexpr std::string_view kNamedByPipeline[] = {"id",          "customer_id",    "email",
                                                 "phone",       "amount",         "status",
                                                 "card_number", "internal_score", "shipped_on"};

constexpr Column kExtraColumns[] = {
    {"billing_address", kString, WriteAddress, 30},
    {"internal_reviewer", kString, WriteName, 50},
    {"is_gift", kBoolean, WriteFlag},
    {"quantity", kInt32, WriteCount},
    {"warehouse_id", kInt64, WriteReference, 5},
};

constexpr Column kNestedColumns[] = {
    {"items", kItems, WriteItems},
    {"location", kPoint, WritePoint, 10},
    {"tags", kTags, WriteTags, 10},
};

}  // namespace

Table MakeOrdersTable() {
  return {"orders", {std::begin(kOrdersColumns), std::end(kOrdersColumns)}};
}

Table MakeVariedTable(size_t number, Random& random) {
  std::vector<Column> columns;
  for (const Column& column : kOrdersColumns) {
    const bool named = std::ranges::count(kNamedByPipeline, column.name) > 0;
    if (named || random.Percent(50)) columns.push_back(column);
  }
  for (const Column& column : kExtraColumns) {
    if (random.Percent(40)) columns.push_back(column);
  }
  const Column& certain = random.Pick(kNestedColumns);
  for (const Column& column : kNestedColumns) {
    if (&column == &certain || random.Percent(40)) columns.push_back(column);
  }
  // Not std::shuffle, whose result depends on the library. The key stays first.
  for (size_t i = columns.size() - 1; i > 1; --i) {
    std::swap(columns[i], columns[random.Between(1, i)]);
  }
  return {"orders_" + std::to_string(number), std::move(columns)};
}

Cells MakeCells(const Table& table, const Row& row, Spelling spell) {
  Random random(row.seed);
  Cells cells;
  cells.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    std::string json;
    if (random.Percent(column.null_percent)) {
      json = "null";
    } else {
      column.write(row, random, json);
    }
    if (spell != nullptr && json != "null") json = spell(column.type.kind, json);
    cells.push_back({&column, std::move(json)});
  }
  return cells;
}

}  // namespace tailrace::bench
