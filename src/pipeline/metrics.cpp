#include "pipeline/metrics.h"

#include <prometheus/text_serializer.h>

#include <array>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "service/http_server.h"
#include "service/listen_address.h"

namespace tailrace {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

struct Metric {
  std::string_view name;
  std::string_view help;
};

// In the order of Monitor::Gauge.
constexpr std::array<Metric, Monitor::kGauges> kGauges = {{
    {"lag_seconds", "How old the latest event was when read, or how late a checkpoint is."},
    {"lag_messages", "Messages that the source holds beyond the confirmed position."},
    {"lag_bytes", "Bytes that the source holds beyond the confirmed position."},
    {"retained_wal_bytes", "WAL that the replication slot keeps PostgreSQL from removing."},
    {"last_checkpoint_timestamp_seconds", "When the last checkpoint was made."},
}};

constexpr std::array<std::pair<Metric, uint64_t StepCounts::*>, 3> kStepCounters = {{
    {{"step_events_total", "Events of the tables that the step applies to."}, &StepCounts::events},
    {{"step_dropped_total", "Events that gave no output because of it."}, &StepCounts::dropped},
    {{"step_values_total", "Values that the step replaced."}, &StepCounts::values},
}};

// The samples of one scrape. Those of a metric are added together.
class Page {
 public:
  void Add(const Metric& metric, double value, Labels labels = {}) {
    const std::string name = fmt::format("tailrace_{}", metric.name);
    if (families_.empty() || families_.back().name != name) {
      families_.push_back({name, std::string(metric.help),
                           name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
    }
    prometheus::ClientMetric& sample = families_.back().metric.emplace_back();
    sample.label = std::move(labels);
    sample.counter.value = sample.gauge.value = value;
  }

  [[nodiscard]] std::string Text() const {
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void AddSummary(const Summary& summary, Page& page) {
  page.Add({"events_in_total", "Events read."}, summary.totals.events_in);
  page.Add({"events_out_total", "Events written."}, summary.totals.events_out);
  page.Add({"in_bytes_total", "Bytes read."}, summary.totals.bytes_in);
  page.Add({"out_bytes_total", "Bytes written."}, summary.totals.bytes_out);
  page.Add({"moves_total", "Updates that became a delete, an insert or both."}, summary.moves);
  page.Add({"dead_letters_total", "Bad messages sent to the dead-letter sink."},
           summary.dead_letters);
  page.Add({"skipped_total", "Bad messages passed over with --skip."}, summary.skipped);
  for (const auto& [metric, count] : kStepCounters) {
    // Steps of one kind can share a line, and a series must not be repeated.
    std::map<std::pair<int, std::string>, uint64_t> sums;
    for (const StepSummary& step : summary.steps)
      sums[{step.line, step.name}] += step.counts.*count;
    for (const auto& [step, sum] : sums) {
      page.Add(metric, sum, {{"step", step.second}, {"line", std::to_string(step.first)}});
    }
  }
  const std::set<std::string> rules(summary.unmatched_rules.begin(), summary.unmatched_rules.end());
  for (const std::string& rule : rules) {
    page.Add({"rule_unmatched", "1 for each name or pattern that has matched nothing so far."}, 1,
             {{"rule", rule}});
  }
}

void AddStatus(const Monitor::Status& status, Page& page) {
  page.Add({"ready", "1 if the run is going and no service is down."}, status.ready() ? 1 : 0);
  page.Add({"retries_total", "Attempts to reach a service that failed."}, status.retries);
  for (size_t gauge = 0; gauge < kGauges.size(); ++gauge) {
    if (const auto value = status.gauges.at(gauge)) page.Add(kGauges.at(gauge), *value);
  }
}

HttpReply Readiness(const Monitor::Status& status) {
  if (status.ready()) return {200, "ready\n"};
  HttpReply reply{503, status.outages.empty() ? "the run is starting or stopping\n" : ""};
  for (const auto& [service, cause] : status.outages) {
    reply.body += fmt::format("waiting for {}: {}\n", service, cause);
  }
  return reply;
}

}  // namespace

void MetricsSettings::Declare(config::Options& options) {
  options.Required("listen", ListenAddress::Field(listen),
                   "Where to serve `/metrics`, `/healthz` and `/readyz`, as in `127.0.0.1:9464`.");
}

struct MetricsServer::State {
  State(const Monitor& watched, std::function<Summary()> summarise_run)
      : monitor(watched), summarise(std::move(summarise_run)) {}

  HttpReply Answer(const HttpRequest& request) {
    if (request.method() != "GET" && request.method() != "HEAD") {
      return {405, "use GET\n", {{"Allow", "GET, HEAD"}}};
    }
    if (request.path() == "/healthz") return {200, "alive\n"};
    if (request.path() == "/readyz") return Readiness(monitor.status());
    if (request.path() != "/metrics") return {404, "try /metrics, /healthz or /readyz\n"};
    return {200, Scrape(), {}, "text/plain; version=0.0.4; charset=utf-8"};
  }

  std::string Scrape() {
    const std::scoped_lock lock(mutex);
    const Monitor::Status status = monitor.status();
    Page page;
    AddSummary(summarise(), page);
    AddStatus(status, page);
    for (const auto& [service, cause] : status.outages) services.insert(service);
    for (const std::string& service : services) {
      page.Add({"service_down", "1 while the service is being waited for."},
               status.outages.contains(service) ? 1 : 0, {{"service", service}});
    }
    return page.Text();
  }

  const Monitor& monitor;
  std::function<Summary()> summarise;
  std::mutex mutex;
  std::set<std::string> services;  // Those seen to be down, which then show 0 when they are back.
  HttpServer server{[this](const HttpRequest& request) { return Answer(request); }};
};

MetricsServer::MetricsServer(const MetricsSettings& settings, const Monitor& monitor,
                             std::function<Summary()> summarise) {
  if (settings.listen.empty()) return;
  File socket = ListenAddress(settings.listen).Listen("metrics.listen");
  monitor.Info(fmt::format("serving metrics on {}", ListenAddress(socket).Text()));
  state_ = std::make_unique<State>(monitor, std::move(summarise));
  state_->server.Start(std::move(socket));
}

MetricsServer::~MetricsServer() = default;

}  // namespace tailrace
