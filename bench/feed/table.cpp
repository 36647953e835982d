#include "bench/feed/table.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tailrace::bench {
namespace {

constexpr std::string_view kBoolean = R"("type":"boolean")";
constexpr std::string_view kInt32 = R"("type":"int32")";
constexpr std::string_view kInt64 = R"("type":"int64")";
constexpr std::string_view kDouble = R"("type":"double")";
constexpr std::string_view kString = R"("type":"string")";
constexpr std::string_view kDate = R"("type":"int32","name":"io.debezium.time.Date","version":1)";
constexpr std::string_view kTimestamp =
    R"("type":"int64","name":"io.debezium.time.MicroTimestamp","version":1)";
constexpr std::string_view kTags = R"("type":"array","items":{"type":"string","optional":true})";
constexpr std::string_view kPoint =
    R"("type":"struct","fields":[{"type":"double","optional":false,"field":"x"},)"
    R"({"type":"double","optional":false,"field":"y"}])";
constexpr std::string_view kItems =
    R"("type":"array","items":{"type":"struct","fields":[)"
    R"({"type":"int64","optional":false,"field":"product_id"},)"
    R"({"type":"int32","optional":false,"field":"quantity"},)"
    R"({"type":"array","items":{"type":"string","optional":true},"optional":false,"field":"tags"})"
    R"(],"optional":false})";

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

void WriteRow(const Table& table, const Row& row, std::string& out) {
  Random random(row.seed);
  std::string_view opening = "{\"";
  for (const Column& column : table.columns) {
    out += std::exchange(opening, ",\"");
    out += column.name;
    out += "\":";
    if (random.Percent(column.null_percent)) {
      out += "null";
    } else {
      column.write(row, random, out);
    }
  }
  out += '}';
}

}  // namespace tailrace::bench
