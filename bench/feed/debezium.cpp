#include "bench/feed/debezium.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <optional>
#include <string_view>
#include <utility>

#include "bench/feed/json.h"

namespace tailrace::bench {
namespace {

constexpr std::string_view kEnvelopeFields =
    R"({"type":"struct","fields":[{"type":"string","optional":false,"field":"version"},)"
    R"({"type":"string","optional":false,"field":"connector"},)"
    R"({"type":"string","optional":false,"field":"name"},)"
    R"({"type":"int64","optional":false,"field":"ts_ms"},)"
    R"({"type":"string","optional":true,"name":"io.debezium.data.Enum","version":1,)"
    R"("parameters":{"allowed":"true,last,false,incremental"},"default":"false",)"
    R"("field":"snapshot"},{"type":"string","optional":false,"field":"db"},)"
    R"({"type":"string","optional":true,"field":"sequence"},)"
    R"({"type":"string","optional":false,"field":"schema"},)"
    R"({"type":"string","optional":false,"field":"table"},)"
    R"({"type":"int64","optional":true,"field":"txId"},)"
    R"({"type":"int64","optional":true,"field":"lsn"},)"
    R"({"type":"int64","optional":true,"field":"xmin"}],"optional":false,)"
    R"("name":"io.debezium.connector.postgresql.Source","field":"source"},)"
    R"({"type":"string","optional":false,"field":"op"},)"
    R"({"type":"int64","optional":true,"field":"ts_ms"},)"
    R"({"type":"struct","fields":[{"type":"string","optional":false,"field":"id"},)"
    R"({"type":"int64","optional":false,"field":"total_order"},)"
    R"({"type":"int64","optional":false,"field":"data_collection_order"}],"optional":true,)"
    R"("field":"transaction"})";

std::string ImageSchema(const Table& table, std::string_view field) {
  std::string columns;
  for (const Column& column : table.columns) {
    columns += fmt::format(R"({}{{{},"optional":{},"field":"{}"}})", columns.empty() ? "" : ",",
                           column.type.connect, column.name != "id", column.name);
  }
  return fmt::format(R"({{"type":"struct","fields":[{}],"optional":true,)"
                     R"("name":"store.public.{}.Value","field":"{}"}})",
                     columns, table.name, field);
}

std::string EnvelopeSchema(const Table& table) {
  return fmt::format(R"({{"type":"struct","fields":[{},{},{}],"optional":false,)"
                     R"("name":"store.public.{}.Envelope"}})",
                     ImageSchema(table, "before"), ImageSchema(table, "after"), kEnvelopeFields,
                     table.name);
}

std::string Image(const Table& table, const std::optional<Row>& row) {
  return row ? Object(MakeCells(table, *row)) : "null";
}

}  // namespace

DebeziumWriter::DebeziumWriter(Table table, bool with_schema)
    : table_(std::move(table)),
      opening_(with_schema ? fmt::format(R"({{"schema":{},"payload":)", EnvelopeSchema(table_))
                           : ""),
      closing_(with_schema ? "}\n" : "\n") {}

void DebeziumWriter::Write(const Change& change, const LogPosition& position,
                           std::string& out) const {
  constexpr uint64_t kLagMs = 180;
  const uint64_t time_ms = position.time_us / 1000;
  out += opening_;
  out += R"({"before":)";
  out += Image(table_, change.before);
  out += R"(,"after":)";
  out += Image(table_, change.after);
  out += fmt::format(
      FMT_COMPILE(R"(,"source":{{"version":"1.9.7.Final","connector":"postgresql","name":"store",)"
                  R"("ts_ms":{},"snapshot":"false","db":"store","sequence":"[\"{}\",\"{}\"]",)"
                  R"("schema":"public","table":"{}","txId":{},"lsn":{},"xmin":null}},)"
                  R"("op":"{}","ts_ms":{},"transaction":null}})"),
      time_ms, position.last_commit_lsn, position.lsn, table_.name, position.transaction,
      position.lsn, change.Named("c", "u", "d"), time_ms + kLagMs);
  out += closing_;
}

}  // namespace tailrace::bench
