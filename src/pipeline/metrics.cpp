#include "pipeline/metrics.h"

namespace tailrace {

struct MetricsServer::State {};

void MetricsSettings::Declare(config::Options& /*options*/) {}

MetricsServer::MetricsServer(const MetricsSettings& /*settings*/, const Monitor& /*monitor*/,
                             std::function<Summary()> /*summarise*/) {}

MetricsServer::~MetricsServer() = default;

}  // namespace tailrace
