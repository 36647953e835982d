#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kinesis/http_client.h"
#include "connectors/kinesis/shard_map.h"

// Reads what the service says. Its messages are never read, since they can quote a request's token
// or data.

namespace tailrace::kinesis {

// An error's code if it is a plain word, and otherwise "HTTP 503" or the like.
[[nodiscard]] std::string ErrorName(std::string_view code, int status);
[[nodiscard]] std::string ErrorName(const HttpResponse& response);

// Whether the same request may get a better status later.
[[nodiscard]] inline bool IsPassing(int status) {
  return status >= 500 || status == 408 || status == 429;
}

struct StreamPage {
  std::string status;
  std::vector<Shard> shards;
  bool has_more = false;
};

// Nothing if it is not an answer to DescribeStream.
[[nodiscard]] std::optional<StreamPage> ReadStreamPage(const std::string& body);

struct PutResults {
  std::vector<bool> taken;          // For each record of the request.
  std::vector<std::string> shards;  // Those that took any.
  std::vector<std::string> errors;  // The names of those that occurred.
};

// Nothing if it is not an answer to PutRecords with that many records.
[[nodiscard]] std::optional<PutResults> ReadPutResults(const std::string& body, size_t records);

}  // namespace tailrace::kinesis
