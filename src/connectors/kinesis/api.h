#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/kinesis/credentials.h"
#include "connectors/kinesis/http_client.h"
#include "connectors/kinesis/settings.h"
#include "connectors/kinesis/shard_map.h"

namespace tailrace::kinesis {

// A failure that may pass.
struct Setback {
  std::string cause;
  bool throttled = false;
  bool in_doubt = false;  // The service may still be working on the request.
};

// The calls on one stream, and what their failures mean. Any thread may use it.
class Api {
 public:
  Api(const Settings& settings, const Monitor& monitor);

  // The body is an object that names the stream, and is left open for more members.
  // Throws an Outage if there are no credentials for now.
  [[nodiscard]] HttpRequest Begin(std::string_view action, const Interrupt& interrupt);

  // These throw an Error unless trying again may help.
  [[nodiscard]] Setback Judge(const Credentials& used, const HttpResponse& response);
  [[nodiscard]] Setback JudgeRecord(std::string_view error) const;

  // Throws an Outage if the stream cannot be written to for now.
  [[nodiscard]] ShardMap Describe(const Interrupt& interrupt);

 private:
  [[nodiscard]] std::string DescribeAfter(std::string_view shard, const Interrupt& interrupt);
  [[nodiscard]] Setback SetbackOf(std::string_view error) const;
  [[noreturn]] void FailWith(std::string_view error) const;

  const Settings& settings_;
  CredentialSource credentials_;
};

// Appends one member of a PutRecords request's list.
void AppendEntry(std::string_view partition_key, std::optional<HashKey> hash_key,
                 std::string_view base64_data, std::string& out);

}  // namespace tailrace::kinesis
