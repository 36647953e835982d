#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "connectors/http/inbox.h"
#include "service/http_server.h"
#include "service/monitor.h"

namespace tailrace::http {

struct Settings {
  std::string listen = "127.0.0.1:8780";
  std::string token;
  TlsFiles tls;
  size_t max_request_bytes = size_t{64} << 20;
};

// What senders talk to. It outlives each source, so that it answers 503 while a run restarts.
class Endpoint {
 public:
  // It does not listen yet.
  explicit Endpoint(Settings settings);

  // Sends requests to `inbox` until Detach. Listens, if this is the first call.
  void Attach(std::shared_ptr<Inbox> inbox, const Monitor& monitor);
  void Detach();

 private:
  [[nodiscard]] HttpReply Answer(HttpRequest& request);
  // Each throws the reply that refuses the request.
  void Screen(const HttpRequest& request) const;
  [[nodiscard]] std::string ReadLines(HttpRequest& request, const Inbox& inbox) const;
  void Log(const HttpReply& refusal);

  const Settings settings_;
  std::mutex mutex_;
  bool listening_ = false;
  std::shared_ptr<Inbox> inbox_;
  const Monitor* monitor_ = nullptr;
  std::map<int, Clock::time_point> quiet_until_;  // By status.
  HttpServer server_;
};

}  // namespace tailrace::http
