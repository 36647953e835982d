#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <chrono>

#include "base/fail.h"
#include "base/file.h"

namespace tailrace {

using Clock = std::chrono::steady_clock;

// A flag that a signal handler can raise and that a thread blocked in poll can wait for.
class StopSignal {
 public:
  StopSignal() {
    if (!event_.is_open()) Fail("cannot create an event descriptor: {}", SystemCause());
  }

  void Raise() noexcept {
    Clock::time_point never = kNever;
    raised_at_.compare_exchange_strong(never, Clock::now());
    ::eventfd_write(event_.descriptor(), 1);
  }

  [[nodiscard]] bool raised() const { return raised_at_.load() != kNever; }
  [[nodiscard]] bool RaisedFor(Clock::duration time) const {
    return raised_at_.load() <= Clock::now() - time;
  }
  [[nodiscard]] int descriptor() const { return event_.descriptor(); }

  // Returns early once it is raised.
  void Sleep(std::chrono::milliseconds time) const {
    pollfd watched{descriptor(), POLLIN, 0};
    ::poll(&watched, 1, static_cast<int>(time.count()));
  }

 private:
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  std::atomic<Clock::time_point> raised_at_ = kNever;
  File event_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace tailrace
