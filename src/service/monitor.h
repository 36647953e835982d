#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "tailrace/report.h"

namespace tailrace {

// Where a run says how it is doing, for the log and the metrics. Any thread may use it.
// No text given to it may hold a value from the feed, or a secret.
class Monitor {
 public:
  using Log = std::function<void(LogLevel, std::string_view)>;

  enum class Gauge : uint8_t {
    kLagSeconds,        // How old the latest event was when it was read. 0 when caught up.
    kLagMessages,       // What the source holds beyond the confirmed position.
    kLagBytes,          // Likewise.
    kRetainedWalBytes,  // What the slot keeps PostgreSQL from removing.
    kCheckpointTime,    // In seconds since 1970.
  };
  static constexpr size_t kGauges = 5;

  struct Status {
    bool running = false;
    std::map<std::string, std::string, std::less<>> outages;  // Each service's cause.
    uint64_t retries = 0;
    std::array<std::optional<double>, kGauges> gauges;

    [[nodiscard]] bool ready() const { return running && outages.empty(); }
  };

  explicit Monitor(Log log) : log_(std::move(log)) {}

  void Info(std::string_view text) const;
  void Warn(std::string_view text) const;

  // Counts a retry. The run is not ready until the service is up again. A cause that repeats is
  // logged once. `service` is a name such as "the Kafka sink".
  void Down(std::string_view service, std::string_view cause);
  void Up(std::string_view service);

  void SetRunning(bool running);
  void Set(Gauge gauge, double value);
  // From then on, the wait for a checkpoint counts as lag.
  void SetOverdueFrom(std::optional<std::chrono::steady_clock::time_point> time);

  [[nodiscard]] Status status() const;

 private:
  Log log_;
  mutable std::mutex mutex_;
  Status status_;
  std::optional<std::chrono::steady_clock::time_point> overdue_from_;
};

}  // namespace tailrace
