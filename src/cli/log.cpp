#include "cli/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <cstdio>

#include "cli/render.h"
#include "json/strings.h"

namespace tailrace::cli {

void Tell(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

Log::Log(LogFormat format)
    : format_(format),
      logger_(std::make_shared<spdlog::logger>("tailrace",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_pattern(format == LogFormat::kJson
                           ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                           : "%Y-%m-%dT%H:%M:%S.%eZ %l: %v",
                       spdlog::pattern_time_type::utc);
}

void Log::Write(LogLevel level, std::string_view text) const {
  constexpr std::array kSeverities = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  logger_->log(kSeverities.at(static_cast<size_t>(level)), "{}",
               format_ == LogFormat::kJson ? json::Quote(text) : std::string(text));
}

void Log::End(std::string_view error, std::string_view prefix) const {
  if (format_ == LogFormat::kJson) {
    Write(LogLevel::kError, error);
  } else {
    Tell(fmt::format("{}{}\n", prefix, error));
  }
}

void Log::End(const Summary& summary) const {
  const std::string text = Render(summary);
  if (format_ == LogFormat::kText) {
    Tell(text);
    return;
  }
  const Progress& totals = summary.totals;
  logger_->info(R"({},"events_in":{},"events_out":{},"dead_letters":{},"seconds":{:.3f})",
                json::Quote(std::string_view(text).substr(0, text.size() - 1)), totals.events_in,
                totals.events_out, summary.dead_letters, totals.seconds);
}

}  // namespace tailrace::cli
