#pragma once

#include <sys/eventfd.h>

#include <atomic>

#include "base/fail.h"
#include "base/file.h"

namespace tailrace {

// A flag that a signal handler can raise and that a thread blocked in poll can wait for.
class StopSignal {
 public:
  StopSignal() {
    if (!event_.is_open()) Fail("cannot create an event descriptor: {}", SystemCause());
  }

  void Raise() noexcept {
    raised_.store(true);
    ::eventfd_write(event_.descriptor(), 1);
  }

  [[nodiscard]] bool raised() const { return raised_.load(); }
  [[nodiscard]] int descriptor() const { return event_.descriptor(); }

 private:
  std::atomic<bool> raised_ = false;
  File event_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace tailrace
