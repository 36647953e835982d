#include "connectors/kinesis/sender.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace tailrace::kinesis {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// A request that got no answer may yet be stored. This is its time to do so before its keys go on.
constexpr seconds kSettlingTime{1};
// Throttling is part of normal work, so it is an outage only if nothing is taken for this long.
constexpr seconds kStallTime{5};
constexpr seconds kWarningInterval{60};

}  // namespace

Sender::Sender(const Settings& settings, Api& api, const Runtime& runtime)
    : settings_(settings),
      api_(api),
      runtime_(runtime),
      client_(settings.http()),
      window_(settings.max_requests) {}

Sender::~Sender() {
  closing_ = true;
  Wake();
  thread_.join();
}

template <typename Condition>
void Sender::WaitUntil(std::unique_lock<std::mutex>& lock, Condition condition) {
  while (!failure_ && !condition()) {
    hurried_ = true;
    Wake();
    if (progress_.wait_for(lock, milliseconds(100), [&] { return failure_ || condition(); })) break;
    runtime_.CheckDrainTime(kService);
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Sender::Add(std::string& entry, const std::optional<Order>& order) {
  std::unique_lock lock(mutex_);
  if (backlog_.full()) runtime_.CheckDrainTime(kService);
  WaitUntil(lock, [&] { return !backlog_.full(); });
  backlog_.Add(entry, order);
}

void Sender::Hurry() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  hurried_ = backlog_.has_ready();
  if (hurried_) Wake();
}

void Sender::Drain() {
  std::unique_lock lock(mutex_);
  WaitUntil(lock, [&] { return backlog_.empty(); });
}

std::set<std::string> Sender::TakeReached() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(reached_, {});
}

bool Sender::failed() {
  const std::scoped_lock lock(mutex_);
  return failure_ != nullptr;
}

void Sender::Run() noexcept {
  std::exception_ptr failure;
  try {
    while (!closing_) {
      while (ShouldSend()) Send();
      client_.Poll(TimeToNextRetry());
    }
  } catch (const Error& error) {
    failure = std::make_exception_ptr(Error(fmt::format("{}: {}", kService, error.what())));
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
  progress_.notify_one();
}

bool Sender::ShouldSend() {
  const Clock::time_point now = Clock::now();
  const std::scoped_lock lock(mutex_);
  while (!postponed_.empty() && postponed_.begin()->first <= now) {
    backlog_.Return(postponed_.extract(postponed_.begin()).mapped());
  }
  if (!backlog_.has_ready()) {
    hurried_ = false;
    return false;
  }
  return now >= paused_until_ && client_.running() < window_ &&
         (hurried_ || client_.running() == 0 || backlog_.has_full_batch());
}

void Sender::Send() {
  const auto take = [&] {
    const std::scoped_lock lock(mutex_);
    return backlog_.Take();
  };
  Backlog::Batch batch = take();
  HttpRequest request;
  try {
    request = api_.Begin("PutRecords", [&] {
      if (closing_) Fail("it is closing");
    });
  } catch (const Outage& outage) {
    Postpone(std::move(batch), {outage.what()}, false);
    return;
  }
  std::string& body = request.body;
  size_t size = body.size() + 16;
  for (const Backlog::Record* record : batch) size += record->entry().size() + 1;
  body.reserve(size);
  body += R"(,"Records":[)";
  for (const Backlog::Record* record : batch) body.append(record->entry()).push_back(',');
  body.back() = ']';
  body += '}';
  client_.Start(std::move(request), [this, records = std::move(batch)](const HttpRequest& sent,
                                                                       const HttpResponse& answer) {
    Settle(records, sent, answer);
  });
}

void Sender::Settle(const Backlog::Batch& batch, const HttpRequest& request,
                    const HttpResponse& response) {
  const std::optional<PutResults> results =
      response.status == 200 ? ReadPutResults(response.body, batch.size()) : std::nullopt;
  if (!results) {
    Postpone(batch, api_.Judge(request.credentials, response), false);
    return;
  }
  const bool some_taken = !results->shards.empty();
  if (some_taken) {
    backoff_.Reset();
    if (std::exchange(stalled_since_, std::nullopt)) runtime_.monitor.Up(kService);
  }
  Backlog::Batch refused = FinishTaken(batch, *results);
  if (refused.empty()) {
    window_ = std::min<size_t>(window_ + 1, settings_.max_requests);
    return;
  }
  Setback setback;
  for (const std::string& error : results->errors) setback = api_.JudgeRecord(error);
  Postpone(std::move(refused), setback, some_taken);
}

Backlog::Batch Sender::FinishTaken(const Backlog::Batch& batch, const PutResults& results) {
  Backlog::Batch refused;
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < batch.size(); ++i) {
    if (results.taken[i]) {
      backlog_.Finish(*batch[i]);
    } else {
      refused.push_back(batch[i]);
    }
  }
  reached_.insert(results.shards.begin(), results.shards.end());
  progress_.notify_one();
  return refused;
}

void Sender::Postpone(Backlog::Batch batch, const Setback& setback, bool some_taken) {
  Report(setback, some_taken);
  window_ = std::max<size_t>(window_ / 2, 1);
  const Clock::time_point now = Clock::now();
  // Requests that fail together share one pause. One busy shard does not pause the others.
  Clock::time_point retry_at = now < paused_until_ ? paused_until_ : now + backoff_.Next();
  if (!some_taken) {
    paused_until_ = retry_at;
    postponed_.emplace(paused_until_, Backlog::Batch());  // Wakes the thread then.
  }
  if (setback.in_doubt) retry_at = std::max(retry_at, now + kSettlingTime);
  postponed_.emplace(retry_at, std::move(batch));
}

void Sender::Report(const Setback& setback, bool some_taken) {
  const Clock::time_point now = Clock::now();
  if (!some_taken && !stalled_since_) stalled_since_ = now;
  if (!some_taken && (!setback.throttled || now - *stalled_since_ >= kStallTime)) {
    runtime_.monitor.Down(kService, setback.cause);
  } else if (now >= quiet_until_) {
    quiet_until_ = now + kWarningInterval;
    runtime_.monitor.Warn(fmt::format("{} is sending records again: {}", kService, setback.cause));
  }
}

milliseconds Sender::TimeToNextRetry() const {
  if (postponed_.empty()) return seconds(60);
  const Clock::duration left = postponed_.begin()->first - Clock::now();
  return std::max(std::chrono::ceil<milliseconds>(left), milliseconds(0));
}

}  // namespace tailrace::kinesis
