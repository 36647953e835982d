#include "connectors/kinesis/http_client.h"

#include <algorithm>
#include <new>
#include <optional>
#include <utility>

#include "base/fail.h"

namespace tailrace::kinesis {
namespace {

constexpr size_t kLongestAnswer = size_t{8} << 20;

template <typename T>
T* Allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

void Check(CURLcode code) {
  if (code != CURLE_OK) Fail("libcurl: {}", curl_easy_strerror(code));
}

void Check(CURLMcode code) {
  if (code != CURLM_OK) Fail("libcurl: {}", curl_multi_strerror(code));
}

CURLM* NewMulti() {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  Check(kStarted);
  return Allocated(curl_multi_init());
}

}  // namespace

class HttpClient::Transfer {
 public:
  Transfer(CURLM* multi, const HttpOptions& options, HttpRequest request, Done done)
      : multi_(multi), request_(std::move(request)), done_(std::move(done)) {
    Set(CURLOPT_URL, request_.url.c_str());
    Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_USERAGENT, "tailrace");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_TIMEOUT, long{options.timeout.count()});
    if (!options.ca_file.empty()) Set(CURLOPT_CAINFO, options.ca_file.c_str());
    // libcurl signs only a body that is given this way.
    Set(CURLOPT_POSTFIELDS, request_.body.data());
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    // A large body gets an Expect header, whose removal would spoil the signature before 8.3.
    Set(CURLOPT_EXPECT_100_TIMEOUT_MS, 1L);
    Set(CURLOPT_PREREQFUNCTION, &BeforeSending);
    Set(CURLOPT_PREREQDATA, &response_);
    Set(CURLOPT_WRITEFUNCTION, &Receive);
    Set(CURLOPT_WRITEDATA, &response_);
    for (const std::string& header : request_.headers) AddHeader(header);
    if (!request_.scope.empty()) Sign(request_.credentials);
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Check(curl_multi_add_handle(multi_, handle()));
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_multi_remove_handle(multi_, handle()); }

  [[nodiscard]] CURL* handle() const { return easy_.get(); }

  void Finish(CURLcode code) {
    if (code == CURLE_OK) {
      long status = 0;
      Check(curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status));
      response_.status = static_cast<int>(status);
    } else {
      response_.failure =
          code == CURLE_ABORTED_BY_CALLBACK ? "The connection was lost" : curl_easy_strerror(code);
      response_.untrusted =
          code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    }
    done_(request_, response_);
  }

 private:
  // When a kept connection dies, libcurl would send the request again at once, and unannounced.
  static int BeforeSending(void* response, char* /*address*/, char* /*own_address*/, int /*port*/,
                           int /*own_port*/) {
    const bool again = std::exchange(static_cast<HttpResponse*>(response)->sent, true);
    return again ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  static size_t Receive(char* bytes, size_t /*one*/, size_t size, void* response) noexcept {
    std::string& body = static_cast<HttpResponse*>(response)->body;
    if (body.size() + size > kLongestAnswer) return 0;
    body.append(bytes, size);
    return size;
  }

  template <typename T>
  void Set(CURLoption option, T value) {
    Check(curl_easy_setopt(handle(), option, value));
  }

  void AddHeader(const std::string& header) {
    curl_slist* first = Allocated(curl_slist_append(headers_.get(), header.c_str()));
    if (headers_ == nullptr) headers_.reset(first);
  }

  void Sign(const Credentials& credentials) {
    Set(CURLOPT_AWS_SIGV4, ("aws:amz:" + request_.scope).c_str());
    Set(CURLOPT_USERNAME, credentials.key_id.c_str());
    Set(CURLOPT_PASSWORD, credentials.secret.c_str());
    if (!credentials.token.empty()) AddHeader("X-Amz-Security-Token: " + credentials.token);
  }

  CURLM* multi_;
  HttpRequest request_;
  Done done_;
  HttpResponse response_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{Allocated(curl_easy_init()),
                                                            curl_easy_cleanup};
};

HttpClient::HttpClient(HttpOptions options)
    : options_(std::move(options)), multi_(NewMulti(), curl_multi_cleanup) {
  // By default it closes connections whenever few requests are running.
  Check(curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, 256L));
}

HttpClient::~HttpClient() = default;

void HttpClient::Start(HttpRequest request, Done done) {
  transfers_.emplace_back(multi_.get(), options_, std::move(request), std::move(done));
}

void HttpClient::Poll(std::chrono::milliseconds longest) {
  int count = 0;
  Check(curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(longest.count()), nullptr));
  Check(curl_multi_perform(multi_.get(), &count));
  while (const CURLMsg* ended = curl_multi_info_read(multi_.get(), &count)) {
    const auto transfer = std::ranges::find(transfers_, ended->easy_handle, &Transfer::handle);
    transfer->Finish(ended->data.result);
    transfers_.erase(transfer);
  }
}

void HttpClient::Wake() { curl_multi_wakeup(multi_.get()); }

size_t HttpClient::running() const { return transfers_.size(); }

HttpResponse Fetch(HttpRequest request, const HttpOptions& options, const Interrupt& interrupt) {
  std::optional<HttpResponse> result;
  HttpClient client(options);
  client.Start(std::move(request),
               [&](const HttpRequest& /*sent*/, const HttpResponse& answer) { result = answer; });
  while (!result) {
    interrupt();
    client.Poll(std::chrono::milliseconds(100));
  }
  return *std::move(result);
}

std::string UrlEncoded(std::string_view text) {
  if (text.empty()) return {};
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      Allocated(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))), curl_free);
  return encoded.get();
}

}  // namespace tailrace::kinesis
