#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <chrono>
#include <initializer_list>
#include <vector>

#include "base/fail.h"
#include "base/file.h"

namespace tailrace {

inline constexpr std::chrono::milliseconds kForever{-1};

// Sleeps until a descriptor is readable. It may return early, and ignores those below 0.
inline void AwaitReadable(std::initializer_list<int> descriptors,
                          std::chrono::milliseconds longest = kForever) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  ::poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
}

// Ends another thread's AwaitReadable. That thread clears it, and then looks for work.
class Wakeup {
 public:
  Wakeup() {
    if (!event_.is_open()) Fail("cannot create an event descriptor: {}", SystemCause());
  }

  void Ring() const { ::eventfd_write(descriptor(), 1); }
  void Clear() const {
    eventfd_t rings = 0;
    ::eventfd_read(descriptor(), &rings);
  }
  [[nodiscard]] int descriptor() const { return event_.descriptor(); }

 private:
  File event_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace tailrace
