#include "connectors/kafka/record_line.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/base64.h"
#include "json/node.h"
#include "json/strings.h"
#include "kernels/json.h"
#include "kernels/json_utf8.h"

namespace tailrace::kafka {
namespace {

constexpr std::string_view kClosing = "}\n";

std::string_view View(const void* bytes, size_t size) {
  return {static_cast<const char*>(bytes), size};
}

void WriteNumber(int64_t number, Buffer& out) {
  const fmt::format_int digits(number);
  out.Append({digits.data(), digits.size()});
}

// A tab is like a line break to JSON: a blank between tokens, and a mistake within a string.
void WriteOnOneLine(std::string_view json, Buffer& out) {
  char* copy = out.Reserve(json.size());
  out.Append(json);
  if (json.find('\n') == std::string_view::npos) return;
  std::replace_if(copy, copy + json.size(), [](char c) { return c == '\n' || c == '\r'; }, '\t');
}

// Whether the key can stand as it is. `line` ends with a line feed. A key that reads `null` is not
// a null key, and blanks around a scalar are part of the key.
bool IsJsonKey(std::string_view line) {
  const char* first = kernels::SkipBlanks(line.data());
  const kernels::JsonScan scan = kernels::ScanJson(first);
  if (!scan.valid || *first == 'n') return false;
  if (*first == '{') return *kernels::SkipBlanks(scan.end) == '\n';
  return first == line.data() && *scan.end == '\n';
}

}  // namespace

std::string RecordWriter::Opening(const Partition& partition) {
  return fmt::format(R"({{"topic":{},"partition":{},"offset":)", json::Quote(partition.topic),
                     partition.number);
}

size_t RecordWriter::Write(std::string_view opening, const rd_kafka_message_t& message,
                           Buffer& out) {
  out.Append(opening);
  WriteNumber(message.offset, out);
  out.Append(R"(,"timestamp":)");
  if (const int64_t timestamp = rd_kafka_message_timestamp(&message, nullptr); timestamp >= 0) {
    WriteNumber(timestamp, out);
  } else {
    out.Append("null");
  }
  WriteHeaders(message, out);
  out.Append(R"(,"key":)");
  if (message.key == nullptr) {
    out.Append("null");
  } else {
    WriteKey(View(message.key, message.key_len), out);
  }
  out.Append(R"(,"value":)");
  const size_t value_start = out.size();
  WriteOnOneLine(message.payload == nullptr ? "null" : View(message.payload, message.len), out);
  out.Append(kClosing);
  return value_start;
}

void RecordWriter::WriteHeaders(const rd_kafka_message_t& message, Buffer& out) {
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != kNoError) return;
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  size_t count = 0;
  for (; rd_kafka_header_get_all(headers, count, &name, &value, &size) == kNoError; ++count) {
    out.Append(count == 0 ? R"(,"headers":[[)" : ",[");
    WriteText(name, out);
    out.Append(",");
    if (value == nullptr) {
      out.Append("null");
    } else if (kernels::IsUtf8(View(value, size))) {
      WriteText(View(value, size), out);
    } else {
      out.Append(R"({"base64":)");
      WriteBase64(View(value, size), out);
      out.Append("}");
    }
    out.Append("]");
  }
  if (count > 0) out.Append("]");
}

void RecordWriter::WriteKey(std::string_view key, Buffer& out) {
  const size_t start = out.size();
  WriteOnOneLine(key, out);
  out.Append("\n");
  if (IsJsonKey(out.view().substr(start))) {
    out.Resize(start + key.size());
    return;
  }
  out.Resize(start);
  if (kernels::IsUtf8(key)) {
    WriteText(key, out);
    out.Append(R"(,"key_encoding":"text")");
  } else {
    WriteBase64(key, out);
    out.Append(R"(,"key_encoding":"base64")");
  }
}

void RecordWriter::WriteText(std::string_view text, Buffer& out) {
  if (json::NeedsEscapes(text)) {
    escaped_.clear();
    json::AppendEscaped(text, escaped_);
    text = escaped_;
  }
  out.Append("\"");
  out.Append(text);
  out.Append("\"");
}

void RecordWriter::WriteBase64(std::string_view bytes, Buffer& out) {
  arena_.Reset();
  WriteText(EncodeBase64(bytes, arena_), out);
}

std::optional<std::string> RecordWriter::Flaw(std::string_view text, size_t value_start) {
  const size_t line_start = text.rfind('\n', value_start - 1) + 1;
  if (!kernels::IsUtf8(text.substr(line_start, value_start - line_start))) {
    return "the name of a header is not UTF-8";
  }
  const size_t value_end = text.find('\n', value_start) + 1 - kClosing.size();
  const std::string_view value = text.substr(value_start, value_end - value_start);
  if (value.find_first_not_of(" \t\r") == std::string_view::npos) {
    return "the value is empty, which is neither JSON nor a tombstone";
  }
  if (value.front() == '\0') {
    return "the value starts with a zero byte, as Avro and the other formats of a schema registry "
           "do. tailrace reads JSON: have the producer use Kafka Connect's JsonConverter";
  }
  Buffer line(value);
  line.Append("\n");
  try {
    std::ignore = json::ParseLine(line.view());
  } catch (const json::Unfinished&) {
    return "the value is invalid JSON: it ends too soon";
  } catch (const Error& error) {
    return fmt::format("in the value, {}", error.what());
  }
  return std::nullopt;
}

}  // namespace tailrace::kafka
