#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/options.h"
#include "service/monitor.h"
#include "tailrace/report.h"

namespace tailrace {

// `metrics`
struct MetricsSettings {
  std::string listen;  // Empty for none.

  void Declare(config::Options& options);
};

// Serves /metrics, /healthz and /readyz for as long as it lives.
class MetricsServer {
 public:
  // Throws ConfigError if it cannot listen. `summarise` is called from the server's threads.
  MetricsServer(const MetricsSettings& settings, const Monitor& monitor,
                std::function<Summary()> summarise);
  ~MetricsServer();
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tailrace
