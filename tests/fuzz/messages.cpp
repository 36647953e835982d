// What services deliver, and the names that are made from it. The input is read as an HTTP body,
// as a Kafka message (header, key and value, with | between them), and as a sink's path and a
// table.

#include <algorithm>
#include <string>

#include "connectors/http/body.h"
#include "connectors/kafka/record_line.h"
#include "json/node.h"
#include "sink/path_template.h"
#include "tests/fuzz/fuzz.h"

namespace tailrace::fuzz {
namespace {

void CheckBody(std::string_view body) {
  std::string lines;
  if (!Accepts([&] { lines = http::SplitIntoLines(Buffer(body)); })) return;
  for (std::string_view rest = lines; !rest.empty();) {
    std::ignore = json::ParseLine(Padded(TakeUntil('\n', rest), "\n").view());
  }
}

void CheckKafkaMessage(std::string_view rest) {
  const std::string header(TakeUntil('|', rest));
  std::string key(TakeUntil('|', rest));
  std::string value(rest);
  // librdkafka keeps a message's headers and time behind it, and makes messages only for a client.
  // Zeros there stand for a message that has neither, and that headers can be set on.
  struct {
    rd_kafka_message_t message;
    char hidden[512];
  } storage{};
  rd_kafka_message_t& message = storage.message;
  message.key = key.empty() ? nullptr : key.data();
  message.key_len = key.size();
  message.payload = value.data();
  message.len = value.size();
  const kafka::Handle<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(
      rd_kafka_headers_new(1));
  const std::string name = header.substr(0, header.find('='));
  rd_kafka_header_add(headers.get(), name.c_str(), -1, header.data(), std::ssize(header));
  rd_kafka_message_set_headers(&message, headers.get());

  Buffer out;
  const size_t value_start = kafka::RecordWriter::Write(R"({"offset":)", message, out);
  Require(std::ranges::count(out.view(), '\n') == 1, "a message is one line");
  if (kafka::RecordWriter::Flaw(out.view(), value_start)) return;
  json::Object record;
  // The record's own braces can take a value past the limit on depth.
  if (!Accepts([&] { record = json::Object(json::ParseLine(out.view())); })) {
    Require(size_t{500} < std::max(key.size(), value.size()), "a message with no flaw is a record");
    return;
  }
  const bool encoded = record["key_encoding"].exists();
  Require(record.members().size() == (encoded ? 6 : 5), "a message adds no members");
  if (record["key_encoding"].Text() == "text") {
    Require(record["key"].Text() == key, "a key keeps its text");
  }
}

void CheckPath(std::string_view rest) {
  const std::string_view text = TakeUntil('|', rest);
  Accepts([&] {
    const PathTemplate path(text, "out");
    const std::string name = path.Expand({std::string(rest), std::string(rest), true}, 7).path;
    const std::string plain = path.Expand({"t", "t", true}, 7).path;
    Require(std::ranges::count(name, '/') == std::ranges::count(plain, '/'),
            "a name adds no folder");
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input = TextOf(data, size);
  CheckBody(input);
  CheckKafkaMessage(input);
  CheckPath(input);
  return 0;
}

}  // namespace tailrace::fuzz
