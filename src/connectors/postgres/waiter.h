#pragma once

#include <poll.h>

#include <array>
#include <chrono>
#include <functional>
#include <utility>

#include "base/stop_signal.h"
#include "base/wakeup.h"
#include "service/runtime.h"

namespace tailrace::postgres {

// The run is ending, so a wait was given up.
class Interrupted : public Outage {
 public:
  Interrupted() : Outage("stopped while waiting for PostgreSQL") {}
};

// All of the source's waits. Whatever it waits for, it must answer a stop and keep telling the
// server that it is alive.
class Waiter {
 public:
  static constexpr std::chrono::milliseconds kTurn{500};
  static constexpr int kNoSocket = -1;

  explicit Waiter(const StopSignal& stop) : stop_(stop) {}

  void BeforeEachWait(std::function<void()> chore) { chore_ = std::move(chore); }

  // These two are safe from any thread.
  void Wake() const { wake_.Ring(); }
  void Abandon() { abandoned_.Raise(); }

  void ThrowIfInterrupted() const {
    if (stop_.raised() || abandoned_.raised()) throw Interrupted();
  }

  // True if the socket is ready, and false after the time or a Wake.
  bool Wait(int socket, int16_t events = POLLIN, std::chrono::milliseconds time = kTurn) const {
    if (chore_) chore_();
    std::array<pollfd, 4> watched = {{{socket, events, 0},
                                      {wake_.descriptor(), POLLIN, 0},
                                      {stop_.descriptor(), POLLIN, 0},
                                      {abandoned_.descriptor(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), static_cast<int>(time.count()));
    ThrowIfInterrupted();
    if (watched[1].revents != 0) wake_.Clear();
    return watched[0].revents != 0;
  }

 private:
  const StopSignal& stop_;
  StopSignal abandoned_;
  Wakeup wake_;
  std::function<void()> chore_;
};

}  // namespace tailrace::postgres
