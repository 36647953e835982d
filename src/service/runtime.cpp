#include "service/runtime.h"

#include <algorithm>
#include <random>
#include <thread>

#include "base/fail.h"

namespace tailrace {

using std::chrono::milliseconds;

void Runtime::CheckDrainTime(std::string_view service) const {
  if (!stop.RaisedFor(drain_time)) return;
  Fail(
      "{} did not take the rest of the output within limits.drain_seconds, which is {}. The "
      "source's position stays before it",
      service, drain_time.count());
}

milliseconds Backoff::Next() {
  const int64_t longest = std::min<int64_t>(int64_t{50} << std::min(failures_++, 10U), 5000);
  std::random_device device;
  return milliseconds(std::uniform_int_distribution<int64_t>(longest / 2, longest)(device));
}

void Retry::Wait(std::string_view cause) {
  runtime_.monitor.Down(service_, cause);
  runtime_.CheckDrainTime(service_);
  if (runtime_.stop.raised()) {
    std::this_thread::sleep_for(std::min(backoff_.Next(), milliseconds(250)));
  } else {
    runtime_.stop.Sleep(backoff_.Next());
  }
}

void Retry::Succeeded() {
  backoff_.Reset();
  runtime_.monitor.Up(service_);
}

}  // namespace tailrace
