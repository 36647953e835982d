#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "connectors/kinesis/answers.h"
#include "connectors/kinesis/api.h"
#include "connectors/kinesis/backlog.h"
#include "connectors/kinesis/http_client.h"
#include "service/runtime.h"

namespace tailrace::kinesis {

// Puts records from a thread of its own, and tries each until the stream takes it. Its methods
// throw the error that ended that thread, and the ones that wait throw when the drain time is over.
class Sender {
 public:
  Sender(const Settings& settings, Api& api, const Runtime& runtime);
  ~Sender();

  // As Backlog::Add. It waits for room.
  void Add(std::string& entry, const std::optional<Order>& order);
  // Has the thread look at what was added. It fills a request while another is in flight.
  void Wake() { client_.Wake(); }
  // The same, but what is ready goes at once.
  void Hurry();
  // Waits until the stream has taken everything.
  void Drain();

  // The shards that have taken records since the last call.
  [[nodiscard]] std::set<std::string> TakeReached();
  [[nodiscard]] bool failed();

 private:
  template <typename Condition>
  void WaitUntil(std::unique_lock<std::mutex>& lock, Condition condition);

  // The rest runs on the thread.
  void Run() noexcept;
  [[nodiscard]] bool ShouldSend();
  void Send();
  void Settle(const Backlog::Batch& batch, const HttpRequest& request,
              const HttpResponse& response);
  // Returns the records that the stream did not take.
  [[nodiscard]] Backlog::Batch FinishTaken(const Backlog::Batch& batch, const PutResults& results);
  void Postpone(Backlog::Batch batch, const Setback& setback, bool some_taken);
  void Report(const Setback& setback, bool some_taken);
  [[nodiscard]] std::chrono::milliseconds TimeToNextRetry() const;

  const Settings& settings_;
  Api& api_;
  const Runtime& runtime_;
  std::atomic<bool> closing_ = false;

  std::mutex mutex_;
  std::condition_variable progress_;
  Backlog backlog_;
  std::set<std::string> reached_;
  bool hurried_ = false;
  std::exception_ptr failure_;

  // The thread's own.
  HttpClient client_;
  size_t window_;  // How many requests may be in flight now.
  Backoff backoff_;
  std::multimap<Clock::time_point, Backlog::Batch> postponed_;
  Clock::time_point paused_until_;
  std::optional<Clock::time_point> stalled_since_;
  Clock::time_point quiet_until_;

  std::thread thread_{[this] { Run(); }};
};

}  // namespace tailrace::kinesis
