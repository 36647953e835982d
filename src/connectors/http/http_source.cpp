#include <xxhash.h>

#include <memory>

#include "base/fail.h"
#include "base/lines.h"
#include "config/fields.h"
#include "connectors/connectors.h"
#include "connectors/http/endpoint.h"
#include "service/listen_address.h"

namespace tailrace {
namespace {

class HttpSource final : public Source {
 public:
  HttpSource(std::shared_ptr<http::Endpoint> endpoint, const SourceContext& context)
      : endpoint_(std::move(endpoint)),
        runtime_(context.runtime),
        inbox_(std::make_shared<http::Inbox>(context.limits.chunk_bytes)) {}

  ~HttpSource() override {
    inbox_->Abandon();
    if (attached_) endpoint_->Detach();
  }

  [[nodiscard]] bool blocks() const override { return true; }

  void Claim(Input& input) override {
    if (!std::exchange(attached_, true)) endpoint_->Attach(inbox_, runtime_.monitor);
    inbox_->Claim(input, runtime_.stop);
  }

  void KeepAlive() override {
    if (runtime_.stop.raised()) inbox_->Close();
  }

  void Abandon() override { inbox_->Abandon(); }

  void Pass(const Input& input, uint32_t lines, bool whole) override {
    passed_ += whole ? input.text.size() : StartOfLine(input.text, lines);
  }

  // The sender keeps the position, so there is none to save.
  [[nodiscard]] std::optional<Position> Reached() override {
    reached_ = passed_;
    return Position();
  }

  void Confirm(const Position& /*position*/) override { inbox_->Confirm(reached_); }

  // Only a message's own bytes are the same when it is sent again, perhaps in another batch.
  [[nodiscard]] Origin Locate(const Input& input, uint32_t line) const override {
    const std::string_view rest = input.text.substr(StartOfLine(input.text, line));
    if (rest.empty()) return {"the http source", ""};
    const std::string hash = fmt::format("{:016x}", XXH3_64bits(rest.data(), rest.find('\n')));
    return {"the HTTP message with hash " + hash, hash};
  }

 private:
  std::shared_ptr<http::Endpoint> endpoint_;
  const Runtime& runtime_;
  std::shared_ptr<http::Inbox> inbox_;
  bool attached_ = false;
  uint64_t passed_ = 0;
  uint64_t reached_ = 0;
};

// A file that no run may overwrite.
config::Field PemFile(std::filesystem::path& target) {
  return {"path", "", [&](const config::Node& node) {
            target = node.document().Resolve(config::ReadPath(node));
            std::ignore = node.document().ReadFile(target);
          }};
}

class HttpSourceType final : public SourceType {
 public:
  void Declare(config::Options& options) override {
    options.Optional("listen", ListenAddress::Field(settings_.listen),
                     "Where to listen. Any address but loopback needs `token`.");
    options.Optional("token", config::NonEmptyText(settings_.token),
                     "A secret that each request must give, as `Authorization: Bearer TOKEN` or as "
                     "`?token=TOKEN`.");
    options.Optional("tls_certificate", PemFile(settings_.tls.certificate),
                     "Serves HTTPS with this PEM certificate, followed by its chain.");
    options.Optional("tls_key", PemFile(settings_.tls.key), "Its PEM key, without a password.");
    options.Optional("max_request_bytes",
                     config::Integer(settings_.max_request_bytes, 1024, size_t{1} << 30),
                     "The largest body, after decompression.");
  }

  void Validate(const config::Options& options) override {
    if (!options.Given("token") && !ListenAddress(settings_.listen).is_loopback()) {
      options.Report("listen",
                     "other machines could post to this address, so it needs a token. Add "
                     "token: {env: NAME}, or listen on 127.0.0.1");
    }
    if (options.Given("tls_certificate") != options.Given("tls_key")) {
      options.Report("tls_key", "give both tls_certificate and tls_key, or neither");
    } else if (options.Given("tls_key")) {
      try {
        const HttpServer unstarted(nullptr, settings_.tls);
      } catch (const Error& error) {
        options.Report("tls_key", error.what());
      }
    }
  }

  [[nodiscard]] Traits traits() const override { return {.live = true}; }

  [[nodiscard]] std::unique_ptr<Source> Open(const SourceContext& context) const override {
    if (context.trial) {
      Fail<ConfigError>(
          "a trial cannot read an http source, since answering a request moves the sender's "
          "position. Give it a file of messages with -i");
    }
    if (context.stop_at_end) {
      Fail<ConfigError>("an http source holds nothing to catch up with. Leave out --catch-up");
    }
    if (!endpoint_) endpoint_ = std::make_shared<http::Endpoint>(settings_);
    return std::make_unique<HttpSource>(endpoint_, context);
  }

 private:
  http::Settings settings_;
  mutable std::shared_ptr<http::Endpoint> endpoint_;
};

}  // namespace

const SourceKind kHttpSource = {
    "http", "Takes POSTs, as from Debezium Server's HTTP sink. See [HTTP](http.md).",
    []() -> std::unique_ptr<SourceType> { return std::make_unique<HttpSourceType>(); }};

}  // namespace tailrace
