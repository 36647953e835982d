#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/stop_signal.h"
#include "service/monitor.h"
#include "tailrace/error.h"

namespace tailrace {

// A failure that may pass. The run closes its source and sinks, waits, and starts again from its
// last checkpoint. The text names the service and the cause.
class Outage : public Error {
 public:
  using Error::Error;
};

// What a source or a sink knows of the run around it.
struct Runtime {
  const StopSignal& stop;
  Monitor& monitor;
  std::chrono::seconds drain_time;

  // For each turn of a wait that a stop does not end at once. Throws when the drain time is over.
  void CheckDrainTime(std::string_view service) const;
};

// Pauses that double from 50 ms to 5 s, with jitter.
class Backoff {
 public:
  [[nodiscard]] std::chrono::milliseconds Next();
  void Reset() { failures_ = 0; }

 private:
  unsigned failures_ = 0;
};

// For a sink that tries again by itself.
class Retry {
 public:
  Retry(const Runtime& runtime, std::string service)
      : runtime_(runtime), service_(std::move(service)) {}

  // Reports the service as down, and pauses. Throws when the drain time is over.
  void Wait(std::string_view cause);
  void Succeeded();

 private:
  const Runtime& runtime_;
  std::string service_;
  Backoff backoff_;
};

}  // namespace tailrace
