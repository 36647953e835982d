#pragma once

#include <curl/curl.h>

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tailrace::kinesis {

struct Credentials {
  std::string key_id;
  std::string secret;
  std::string token;  // Only temporary ones have it.

  bool operator==(const Credentials&) const = default;
};

// A POST.
struct HttpRequest {
  std::string url;
  std::vector<std::string> headers;
  std::string body;
  std::string scope;  // "REGION:SERVICE", if it is to be signed.
  Credentials credentials;
};

struct HttpResponse {
  int status = 0;  // 0 if no whole answer came.
  std::string body;
  std::string_view failure;  // Why none came.
  bool sent = false;         // The server may have acted on it.
  bool untrusted = false;    // The server's certificate could not be verified.
};

struct HttpOptions {
  std::chrono::seconds timeout{30};
  std::string ca_file;
};

// Runs requests side by side on kept connections. It follows no redirect and repeats no request.
class HttpClient {
 public:
  using Done = std::function<void(const HttpRequest&, const HttpResponse&)>;

  explicit HttpClient(HttpOptions options);
  ~HttpClient();

  void Start(HttpRequest request, Done done);
  // Waits for the network or for Wake, and calls `done` for each request that has ended.
  void Poll(std::chrono::milliseconds longest);
  // Any thread may call it.
  void Wake();

  [[nodiscard]] size_t running() const;

 private:
  class Transfer;

  HttpOptions options_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_;
  std::list<Transfer> transfers_;
};

// Called on each turn of a wait, which it ends by throwing.
using Interrupt = std::function<void()>;

[[nodiscard]] HttpResponse Fetch(HttpRequest request, const HttpOptions& options,
                                 const Interrupt& interrupt);

[[nodiscard]] std::string UrlEncoded(std::string_view text);

}  // namespace tailrace::kinesis
