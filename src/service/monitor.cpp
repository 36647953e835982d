#include "service/monitor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tailrace {

void Monitor::Info(std::string_view text) const {
  if (log_) log_(LogLevel::kInfo, text);
}

void Monitor::Warn(std::string_view text) const {
  if (log_) log_(LogLevel::kWarning, text);
}

void Monitor::Down(std::string_view service, std::string_view cause) {
  const std::scoped_lock lock(mutex_);
  ++status_.retries;
  if (std::exchange(status_.outages[std::string(service)], cause) != cause) {
    Warn(fmt::format("waiting for {}: {}", service, cause));
  }
}

void Monitor::Up(std::string_view service) {
  const std::scoped_lock lock(mutex_);
  const auto outage = status_.outages.find(service);
  if (outage == status_.outages.end()) return;
  status_.outages.erase(outage);
  Info(fmt::format("{} is back", service));
}

void Monitor::SetRunning(bool running) {
  const std::scoped_lock lock(mutex_);
  status_.running = running;
}

void Monitor::Set(Gauge gauge, double value) {
  const std::scoped_lock lock(mutex_);
  status_.gauges.at(static_cast<size_t>(gauge)) = value;
}

void Monitor::SetOverdueFrom(std::optional<std::chrono::steady_clock::time_point> time) {
  const std::scoped_lock lock(mutex_);
  overdue_from_ = time;
}

Monitor::Status Monitor::status() const {
  const std::scoped_lock lock(mutex_);
  Status status = status_;
  const auto now = std::chrono::steady_clock::now();
  if (overdue_from_ && now > *overdue_from_) {
    std::optional<double>& lag = status.gauges.at(static_cast<size_t>(Gauge::kLagSeconds));
    lag = std::max(lag.value_or(0), std::chrono::duration<double>(now - *overdue_from_).count());
  }
  return status;
}

}  // namespace tailrace
