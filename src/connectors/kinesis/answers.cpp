#include "connectors/kinesis/answers.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/bytes.h"

namespace tailrace::kinesis {
namespace {

using Value = simdjson::simdjson_result<simdjson::dom::element>;

// Empty unless it is a string.
std::string_view Text(const Value& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

bool ReadHashKey(std::string_view digits, HashKey& key) {
  key = 0;
  return !digits.empty() && std::ranges::all_of(digits, [&](char digit) {
    return IsDigit(digit) && !__builtin_mul_overflow(key, 10, &key) &&
           !__builtin_add_overflow(key, digit - '0', &key);
  });
}

bool ReadShard(simdjson::dom::element item, Shard& shard) {
  shard.id = Text(item["ShardId"]);
  for (const char* name : {"ParentShardId", "AdjacentParentShardId"}) {
    if (const auto parent = Text(item[name]); !parent.empty()) shard.parents.emplace_back(parent);
  }
  shard.open = Text(item["SequenceNumberRange"]["EndingSequenceNumber"]).empty();
  return !shard.id.empty() &&
         ReadHashKey(Text(item["HashKeyRange"]["StartingHashKey"]), shard.first) &&
         ReadHashKey(Text(item["HashKeyRange"]["EndingHashKey"]), shard.last);
}

void AddOnce(std::string_view name, std::vector<std::string>& names) {
  if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
}

}  // namespace

std::string ErrorName(std::string_view code, int status) {
  code.remove_prefix(code.rfind('#') + 1);  // A namespace may come first.
  const bool plain = !code.empty() && code.size() <= 64 &&
                     std::ranges::all_of(code, [](uint8_t c) { return std::isalpha(c) != 0; });
  return plain ? std::string(code) : fmt::format("HTTP {}", status);
}

std::string ErrorName(const HttpResponse& response) {
  simdjson::dom::parser parser;
  return ErrorName(Text(parser.parse(response.body)["__type"]), response.status);
}

std::optional<StreamPage> ReadStreamPage(const std::string& body) {
  simdjson::dom::parser parser;
  const Value stream = parser.parse(body)["StreamDescription"];
  StreamPage page{.status = std::string(Text(stream["StreamStatus"]))};
  if (page.status.empty()) return std::nullopt;
  if (simdjson::dom::array items; stream["Shards"].get(items) == simdjson::SUCCESS) {
    for (const simdjson::dom::element item : items) {
      if (!ReadShard(item, page.shards.emplace_back())) return std::nullopt;
    }
  }
  if (stream["HasMoreShards"].get(page.has_more) != simdjson::SUCCESS) page.has_more = false;
  return page;
}

std::optional<PutResults> ReadPutResults(const std::string& body, size_t records) {
  simdjson::dom::parser parser;
  simdjson::dom::array items;
  if (parser.parse(body)["Records"].get(items) != simdjson::SUCCESS || items.size() != records) {
    return std::nullopt;
  }
  PutResults results;
  for (const simdjson::dom::element item : items) {
    const std::string_view error = Text(item["ErrorCode"]);
    const std::string_view shard = Text(item["ShardId"]);
    results.taken.push_back(error.empty());
    if (!error.empty()) {
      AddOnce(ErrorName(error, 200), results.errors);
    } else if (!shard.empty()) {
      AddOnce(shard, results.shards);
    } else {
      return std::nullopt;
    }
  }
  return results;
}

}  // namespace tailrace::kinesis
