#include "connectors/http/endpoint.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>
#include <cstdlib>

#include "base/fail.h"
#include "base/names.h"
#include "connectors/http/body.h"
#include "service/listen_address.h"

namespace tailrace::http {
namespace {

// Later requests wait while a body is read.
constexpr std::chrono::seconds kLongestUpload{30};
constexpr std::chrono::minutes kLogInterval{1};

struct Refusal : std::exception {
  Refusal(int status, const std::string& cause, decltype(HttpReply::headers) headers = {})
      : reply{status, cause + '\n', std::move(headers)} {}

  HttpReply reply;
};

HttpReply Unavailable() {
  return {503, "tailrace is stopping or restarting. Send it again\n", {{"Retry-After", "1"}}};
}

Refusal TooLarge(size_t limit) {
  return {413, fmt::format("the body is larger than source.max_request_bytes, which is {}. Raise "
                           "it, or send smaller batches",
                           limit)};
}

// Hashes are compared, so that the time tells nothing of the length either.
bool SameSecret(std::string_view a, std::string_view b) {
  const auto hash = [](std::string_view text) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest = {};
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
    return digest;
  };
  return CRYPTO_memcmp(hash(a).data(), hash(b).data(), SHA256_DIGEST_LENGTH) == 0;
}

// Debezium Server cannot send a fixed header, but it keeps its URL's query.
bool HasToken(const HttpRequest& request, std::string_view token) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string header = request.Header("Authorization").value_or("");
  return (EqualIgnoringCase(header.substr(0, kScheme.size()), kScheme) &&
          SameSecret(header.substr(kScheme.size()), token)) ||
         SameSecret(request.Parameter("token").value_or(""), token);
}

}  // namespace

Endpoint::Endpoint(Settings settings)
    : settings_(std::move(settings)),
      server_([this](HttpRequest& request) { return Answer(request); }, settings_.tls) {}

void Endpoint::Attach(std::shared_ptr<Inbox> inbox, const Monitor& monitor) {
  const std::scoped_lock lock(mutex_);
  if (!listening_) {
    File socket = ListenAddress(settings_.listen).Listen("source.listen");
    monitor.Info(fmt::format("listening on {}://{}", settings_.tls.key.empty() ? "http" : "https",
                             ListenAddress(socket).Text()));
    server_.Start(std::move(socket));
    listening_ = true;
  }
  inbox_ = std::move(inbox);
  monitor_ = &monitor;
}

void Endpoint::Detach() {
  const std::scoped_lock lock(mutex_);
  inbox_.reset();
  monitor_ = nullptr;
}

HttpReply Endpoint::Answer(HttpRequest& request) {
  const std::shared_ptr<Inbox> inbox = [this] {
    const std::scoped_lock lock(mutex_);
    return inbox_;
  }();
  try {
    Screen(request);
    const bool durable = inbox && inbox->Deliver([&] { return ReadLines(request, *inbox); },
                                                 [&] { return request.sender_has_left(); });
    return durable ? HttpReply() : Unavailable();
  } catch (const Refusal& refusal) {
    Log(refusal.reply);
    return refusal.reply;
  }
}

void Endpoint::Screen(const HttpRequest& request) const {
  // A browser adds it to every POST, and a page cannot take it off.
  if (request.Header("Origin")) throw Refusal(403, "it has an Origin header, as from a web page");
  if (!settings_.token.empty() && !HasToken(request, settings_.token)) {
    throw Refusal(401,
                  "the token is missing or wrong. Send it as `Authorization: Bearer TOKEN`, or end "
                  "the URL with ?token=TOKEN",
                  {{"WWW-Authenticate", "Bearer"}});
  }
  if (request.method() != "POST") throw Refusal(405, "only POST is served", {{"Allow", "POST"}});
  const std::string length = request.Header("Content-Length").value_or("0");
  if (std::strtoull(length.c_str(), nullptr, 10) > settings_.max_request_bytes) {
    throw TooLarge(settings_.max_request_bytes);
  }
}

std::string Endpoint::ReadLines(HttpRequest& request, const Inbox& inbox) const {
  Buffer body;
  bool fits = true;
  bool on_time = true;
  const Clock::time_point deadline = Clock::now() + kLongestUpload;
  const bool whole = request.ReadBody([&](std::string_view piece) {
    fits = body.size() + piece.size() <= settings_.max_request_bytes;
    on_time = Clock::now() < deadline;
    if (fits) body.Append(piece);
    return fits && on_time && inbox.is_open();
  });
  if (!inbox.is_open()) return {};
  if (!fits) throw TooLarge(settings_.max_request_bytes);
  if (!on_time) throw Refusal(408, fmt::format("the body took over {} s", kLongestUpload.count()));
  if (!whole) throw Refusal(400, "the body is cut short, or its encoding is damaged");
  try {
    return SplitIntoLines(std::move(body));
  } catch (const Error& error) {
    throw Refusal(400, error.what());
  }
}

void Endpoint::Log(const HttpReply& refusal) {
  const std::scoped_lock lock(mutex_);
  Clock::time_point& quiet_until = quiet_until_[refusal.status];
  if (monitor_ == nullptr || Clock::now() < quiet_until) return;
  quiet_until = Clock::now() + kLogInterval;
  monitor_->Warn(fmt::format("refused a request with {}: {}", refusal.status,
                             refusal.body.substr(0, refusal.body.size() - 1)));
}

}  // namespace tailrace::http
