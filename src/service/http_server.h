#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"

namespace tailrace {

// A request whose head has been read.
class HttpRequest {
 public:
  virtual ~HttpRequest() = default;

  [[nodiscard]] virtual std::string_view method() const = 0;
  [[nodiscard]] virtual std::string_view path() const = 0;
  [[nodiscard]] virtual std::optional<std::string> Header(const char* name) const = 0;
  [[nodiscard]] virtual std::optional<std::string> Parameter(const char* name) const = 0;
  [[nodiscard]] virtual bool sender_has_left() const = 0;

  // Hands over a POST's body in pieces, without its chunking and compression, for as long as
  // `receive` returns true. False unless all of it came.
  virtual bool ReadBody(const std::function<bool(std::string_view)>& receive) = 0;
};

struct HttpReply {
  int status = 200;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string content_type = "text/plain; charset=utf-8";
};

// PEM files. Without them, HTTP is plain.
struct TlsFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
};

// The only user of cpp-httplib, whose header is slow to compile.
class HttpServer {
 public:
  // Called on many threads at once. It may wait, but not once the server is being destroyed.
  using Handler = std::function<HttpReply(HttpRequest&)>;

  // Throws ConfigError if the certificate or its key cannot be used.
  explicit HttpServer(Handler handler, const TlsFiles& tls = {});
  ~HttpServer();

  // Serves a listening socket from now on.
  void Start(File listening);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tailrace
