#include "connectors/kinesis/api.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <thread>
#include <utility>

#include "base/fail.h"
#include "base/names.h"
#include "connectors/kinesis/answers.h"
#include "json/strings.h"

namespace tailrace::kinesis {
namespace {

constexpr int kThrottledListings = 6;

bool IsThrottling(std::string_view error) {
  return error == "ProvisionedThroughputExceededException" || error == "LimitExceededException" ||
         error == "KMSThrottlingException" || error.starts_with("Throttling") ||
         error == "HTTP 429";
}

bool IsBadCredentials(std::string_view error) {
  return error.starts_with("UnrecognizedClient") || error.starts_with("InvalidClientTokenId") ||
         error.find("Signature") != std::string_view::npos;
}

bool IsDenial(std::string_view error) {
  return error.starts_with("AccessDenied") || error == "HTTP 401" || error == "HTTP 403";
}

}  // namespace

Api::Api(const Settings& settings, const Monitor& monitor)
    : settings_(settings), credentials_(settings, monitor) {}

HttpRequest Api::Begin(std::string_view action, const Interrupt& interrupt) {
  const std::string& stream = settings_.stream;
  return {.url = settings_.endpoint,
          .headers = {"Content-Type: application/x-amz-json-1.1",
                      fmt::format("X-Amz-Target: Kinesis_20131202.{}", action)},
          .body = fmt::format(R"({{"Stream{}":{})", stream.starts_with("arn:") ? "ARN" : "Name",
                              json::Quote(stream)),
          .scope = settings_.region + ":kinesis",
          .credentials = credentials_.Get(interrupt)};
}

Setback Api::Judge(const Credentials& used, const HttpResponse& response) {
  const std::string& endpoint = settings_.endpoint;
  if (response.untrusted) {
    Fail("cannot verify the certificate of {}. Name its authority in AWS_CA_BUNDLE", endpoint);
  }
  if (response.status == 0) {
    return {.cause = fmt::format("{} does not answer: {}", endpoint, response.failure),
            .in_doubt = response.sent};
  }
  // A gateway has given up, or has spoilt the answer.
  if (response.status == 200 || response.status == 502 || response.status == 504) {
    return {.cause = fmt::format("{} answers HTTP {} with no result", endpoint, response.status),
            .in_doubt = true};
  }
  const std::string error = ErrorName(response);
  if (error.starts_with("ExpiredToken")) {
    if (!credentials_.Expire(used)) FailWith(error);
    return {fmt::format("the credentials from {} have expired", credentials_.origin())};
  }
  const bool passing =
      IsPassing(response.status) || IsThrottling(error) || error.starts_with("RequestTimeout") ||
      ((IsBadCredentials(error) || IsDenial(error)) && credentials_.Replaced(used));
  if (!passing) FailWith(error);
  return SetbackOf(error);
}

Setback Api::JudgeRecord(std::string_view error) const {
  if (!IsThrottling(error) && (error.starts_with("KMS") || IsDenial(error))) FailWith(error);
  return SetbackOf(error);
}

Setback Api::SetbackOf(std::string_view error) const {
  return {fmt::format("stream {} answers {}", Quoted(settings_.stream), error),
          IsThrottling(error)};
}

void Api::FailWith(std::string_view error) const {
  const std::string stream = Quoted(settings_.stream);
  const std::string& origin = credentials_.origin();
  if (error == "ResourceNotFoundException") {
    Fail("stream {} does not exist in {} at {}. Create it, or correct `stream` or `region`", stream,
         settings_.region, settings_.endpoint);
  }
  if (error.starts_with("ExpiredToken")) {
    Fail(
        "the credentials from {} have expired. Start again with new ones, or use a shared file or "
        "a web-identity token, which are renewed",
        origin);
  }
  if (IsBadCredentials(error)) {
    Fail("the credentials from {} were refused ({}). Check them, `region` and this machine's clock",
         origin, error);
  }
  if (IsDenial(error)) {
    Fail(
        "the credentials from {} may not use stream {} ({}). Allow kinesis:DescribeStream and "
        "kinesis:PutRecords",
        origin, stream, error);
  }
  if (error.starts_with("KMS")) {
    Fail("stream {} cannot use its encryption key ({}). Enable it, and allow kms:GenerateDataKey",
         stream, error);
  }
  Fail("{} refused a request for stream {} ({}). Check `endpoint`, `stream` and max_record_bytes",
       settings_.endpoint, stream, error);
}

// Yandex has no ListShards.
ShardMap Api::Describe(const Interrupt& interrupt) {
  const std::string stream = Quoted(settings_.stream);
  std::vector<Shard> shards;
  for (bool more = true; more;) {
    const std::string last = shards.empty() ? "" : shards.back().id;
    const std::optional<StreamPage> page = ReadStreamPage(DescribeAfter(last, interrupt));
    if (!page || (!page->shards.empty() && page->shards.back().id == last)) {
      Fail("{} does not answer as Kinesis does. Check `endpoint`", settings_.endpoint);
    }
    if (page->status == "CREATING") Fail<Outage>("stream {} is being created", stream);
    if (page->status == "DELETING") Fail("stream {} is being deleted. Create it again", stream);
    std::ranges::copy(page->shards, std::back_inserter(shards));
    more = page->has_more && !page->shards.empty();
  }
  if (std::ranges::none_of(shards, &Shard::open)) {
    Fail<Outage>("stream {} has no open shard", stream);
  }
  return ShardMap(std::move(shards));
}

// An account may ask only for ten pages a second, so a long list must not start again each time.
std::string Api::DescribeAfter(std::string_view shard, const Interrupt& interrupt) {
  Backoff backoff;
  for (int attempt = 1;; ++attempt) {
    HttpRequest request = Begin("DescribeStream", interrupt);
    if (!shard.empty()) request.body += R"(,"ExclusiveStartShardId":)" + json::Quote(shard);
    request.body += R"(,"Limit":100})";
    HttpResponse response = Fetch(request, settings_.http(), interrupt);
    if (response.status == 200) return std::move(response.body);
    const Setback setback = Judge(request.credentials, response);
    if (!setback.throttled || attempt == kThrottledListings) throw Outage(setback.cause);
    std::this_thread::sleep_for(std::min(backoff.Next(), std::chrono::milliseconds(400)));
  }
}

void AppendEntry(std::string_view partition_key, std::optional<HashKey> hash_key,
                 std::string_view base64_data, std::string& out) {
  out += R"({"PartitionKey":")";
  json::AppendEscaped(partition_key, out);
  if (hash_key) fmt::format_to(std::back_inserter(out), R"(","ExplicitHashKey":"{})", *hash_key);
  out.reserve(out.size() + base64_data.size() + 16);
  out += R"(","Data":")";
  out += base64_data;
  out += R"("})";
}

}  // namespace tailrace::kinesis
