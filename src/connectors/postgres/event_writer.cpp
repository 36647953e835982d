#include "connectors/postgres/event_writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "json/strings.h"

namespace tailrace::postgres {
namespace {

using State = Datum::State;

// The fields that follow "before" and "after".
constexpr std::string_view kEnvelopeFields =
    R"({"type":"struct","fields":[)"
    R"({"type":"string","optional":false,"field":"connector"},)"
    R"({"type":"string","optional":false,"field":"name"},)"
    R"({"type":"string","optional":false,"field":"db"},)"
    R"({"type":"string","optional":false,"field":"schema"},)"
    R"({"type":"string","optional":false,"field":"table"},)"
    R"({"type":"string","optional":true,"field":"snapshot"},)"
    R"({"type":"int64","optional":true,"field":"txId"},)"
    R"({"type":"int64","optional":true,"field":"lsn"},)"
    R"({"type":"int64","optional":false,"field":"ts_ms"}],)"
    R"("optional":false,"name":"io.debezium.connector.postgresql.Source","field":"source"},)"
    R"({"type":"string","optional":false,"field":"op"},)"
    R"({"type":"int64","optional":true,"field":"ts_ms"})";

// Each character that Kafka does not allow becomes one underscore.
std::string Topic(std::string_view prefix, const TableName& table) {
  std::string topic;
  for (const unsigned char c : fmt::format("{}.{}", prefix, table.Qualified())) {
    const bool allowed = c < 0x80 && (std::isalnum(c) != 0 || c == '.' || c == '-');
    if ((c & 0xc0) != 0x80) topic += allowed ? static_cast<char>(c) : '_';
  }
  return topic;
}

std::string Field(const Shape::Column& column, bool optional) {
  return fmt::format(R"({{{},"field":{}}})", column.type.ConnectSchema(optional),
                     json::Quote(column.name));
}

std::string KeyWrapper(const Shape& shape, std::string_view topic) {
  std::vector<std::string> fields(shape.key.size());
  std::ranges::transform(shape.key, fields.begin(),
                         [&](size_t i) { return Field(shape.columns[i], false); });
  return fmt::format(
      R"({{"schema":{{"type":"struct","fields":[{}],"optional":false,"name":"{}.Key"}},"payload":)",
      fmt::join(fields, ","), topic);
}

std::string ValueWrapper(const Shape& shape, std::string_view topic, bool lenient) {
  std::vector<std::string> fields(shape.columns.size());
  std::ranges::transform(shape.columns, fields.begin(), [&](const Shape::Column& column) {
    return Field(column, lenient || !column.required);
  });
  const std::string row =
      fmt::format(R"("type":"struct","fields":[{}],"optional":true,"name":"{}.Value")",
                  fmt::join(fields, ","), topic);
  return fmt::format(
      R"({{"schema":{{"type":"struct","fields":[{{{0},"field":"before"}},{{{0},"field":"after"}},)"
      R"({1}],"optional":false,"name":"{2}.Envelope","version":2}},"payload":)",
      row, kEnvelopeFields, topic);
}

}  // namespace

uint32_t EventStyle::FactsNumber(const Shape& shape) {
  std::string signature =
      fmt::format("{} {} {} {} {}", shape.oid, shape.full_old_rows, shape.insert_only,
                  shape.starts_copy, fmt::join(shape.key, ","));
  for (const TableName& ancestor : shape.ancestors) signature += SqlName(ancestor);
  for (const Shape::Column& column : shape.columns) {
    const Type meaning = column.type.Meaning();
    signature += fmt::format("{}{} {} {} {}", SqlName(column.name), column.in_old_row,
                             column.type_oid, meaning.Describe(), column.type.scale);
  }
  const auto [entry, added] = facts_numbers_.try_emplace(std::move(signature));
  if (added) entry->second = book_.Add(shape.Facts());
  return entry->second;
}

EventWriter::EventWriter(Shape shape, EventStyle& style)
    : shape_(std::move(shape)), values_(style.values_) {
  for (const Shape::Column& column : shape_.columns) {
    columns_.push_back({fmt::format(",{}:", json::Quote(column.name)),
                        column.type.Placeholder(values_.dialect())});
  }
  const std::string topic = Topic(style.topic_prefix_, shape_.name);
  until_position_ = fmt::format(R"({{"table":{},"topic":"{}","position":")",
                                json::Quote(shape_.name.Qualified()), topic);
  until_key_ = fmt::format(R"(","facts":{},"key":)", style.FactsNumber(shape_));
  source_ = fmt::format(
      R"(,"source":{{"connector":"postgresql","name":{},"db":{},"schema":{},"table":{},"snapshot":)",
      json::Quote(style.topic_prefix_), json::Quote(style.database_),
      json::Quote(shape_.name.space), json::Quote(shape_.name.name));
  if (wraps()) {
    key_wrapper_ = KeyWrapper(shape_, topic);
    value_wrapper_ = ValueWrapper(shape_, topic, /*lenient=*/false);
    lenient_value_wrapper_ = ValueWrapper(shape_, topic, /*lenient=*/true);
  }
}

void EventWriter::Write(const Event& event, const Stamp& stamp, Buffer& out) const {
  out.Append(until_position_);
  out.Append(stamp.position);
  out.Append(until_key_);
  WriteKey(event.after != nullptr ? event.after : event.before, out);
  out.Append(R"(,"value":)");
  if (event.op == Event::Op::kTombstone) {
    out.Append("null");
  } else if (wraps()) {
    const bool lenient =
        BreaksSchema(event.before, /*old=*/true) || BreaksSchema(event.after, /*old=*/false);
    out.Append(lenient ? lenient_value_wrapper_ : value_wrapper_);
    WriteEnvelope(event, stamp, out);
    out.Append("}");
  } else {
    WriteEnvelope(event, stamp, out);
  }
  out.Append("}\n");
}

std::string EventWriter::Sample() const {
  Row row;
  for (const Shape::Column& column : shape_.columns)
    row.push_back({State::kText, column.type.Zero()});
  Buffer line;
  Write({Event::Op::kCreate, nullptr, &row}, {}, line);
  return {line.data(), line.size() - 1};
}

Datum EventWriter::Unknown(size_t column) const {
  const Shape::Column& described = shape_.columns[column];
  return wraps() && described.required ? Datum{State::kText, described.type.Zero()} : Datum{};
}

bool EventWriter::IsNull(size_t column, const Datum& datum) const {
  return datum.state == State::kNull ||
         (wraps() && shape_.columns[column].type.IsBeyondConnect(datum.text));
}

// A column may have become NOT NULL after the row was written, or hold a NaN.
bool EventWriter::BreaksSchema(const Row* row, bool old) const {
  for (size_t i = 0; row != nullptr && i < columns_.size(); ++i) {
    const Shape::Column& column = shape_.columns[i];
    if (column.required && (!old || column.in_old_row) && IsNull(i, (*row)[i])) return true;
  }
  return false;
}

void EventWriter::WriteColumn(size_t column, const Datum& datum, bool first, Buffer& out) const {
  out.Append(std::string_view(columns_[column].label).substr(first ? 1 : 0));
  if (datum.state == State::kText) {
    values_.Write(shape_.columns[column].type, datum.text, out);
  } else {
    out.Append(datum.state == State::kNull ? std::string_view("null")
                                           : columns_[column].placeholder);
  }
}

void EventWriter::WriteKey(const Row* row, Buffer& out) const {
  if (row == nullptr || shape_.key.empty()) {
    out.Append("null");
    return;
  }
  if (wraps()) out.Append(key_wrapper_);
  out.Append("{");
  for (const size_t column : shape_.key) {
    if (wraps() && IsNull(column, (*row)[column])) {
      Fail("table {}: key column {} holds a value that a schema block cannot describe",
           Quoted(shape_.name.Qualified()), Quoted(shape_.columns[column].name));
    }
    WriteColumn(column, (*row)[column], column == shape_.key.front(), out);
  }
  out.Append(wraps() ? "}}" : "}");
}

void EventWriter::WriteRow(const Row* row, bool old, Buffer& out) const {
  if (row == nullptr) {
    out.Append("null");
    return;
  }
  out.Append("{");
  for (size_t i = 0; i < columns_.size(); ++i) {
    WriteColumn(i, old && !shape_.columns[i].in_old_row ? Unknown(i) : (*row)[i], i == 0, out);
  }
  out.Append("}");
}

void EventWriter::WriteEnvelope(const Event& event, const Stamp& stamp, Buffer& out) const {
  out.Append(R"({"before":)");
  WriteRow(event.before, /*old=*/true, out);
  out.Append(R"(,"after":)");
  WriteRow(event.after, /*old=*/false, out);
  out.Append(source_);
  if (stamp.transaction == 0) {
    out.Append(R"("true","txId":null)");
  } else {
    out.Append(R"("false","txId":)");
    AppendNumber(stamp.transaction, out);
  }
  out.Append(R"(,"lsn":)");
  AppendNumber(stamp.lsn, out);
  out.Append(R"(,"ts_ms":)");
  AppendNumber(stamp.committed_ms, out);
  out.Append(R"(},"op":")");
  const char op = static_cast<char>(event.op);
  out.Append({&op, 1});
  out.Append(R"(","ts_ms":)");
  AppendNumber(stamp.read_ms, out);
  out.Append("}");
}

}  // namespace tailrace::postgres
