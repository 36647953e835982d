#include "tailrace/pipeline.h"

#include "base/fail.h"
#include "base/stop_signal.h"
#include "pipeline/engine.h"
#include "pipeline/survey.h"
#include "sink/file_sink.h"
#include "source/file_source.h"

namespace tailrace {

struct Pipeline::State {
  explicit State(const std::filesystem::path& file) : document(file) { settings.Load(document); }

  [[nodiscard]] OpenedSource Open(const std::filesystem::path& path) const {
    return OpenFileSource(path, {settings.limits.chunk_bytes, settings.limits.message_bytes}, stop);
  }

  [[nodiscard]] PathTemplate OutputPath(const std::optional<std::string>& replacement) const {
    if (!replacement) return settings.sink.path;
    try {
      if (replacement->empty()) Fail("the path is empty");
      PathTemplate path(*replacement, {});
      settings.CheckPath(path);
      return path;
    } catch (const Error& error) {
      Fail<ConfigError>("-o: {}", error.what());
    }
  }

  [[nodiscard]] TakenFiles FilesRead(const OpenedSource& input) const {
    TakenFiles taken;
    if (input.identity) taken.emplace(*input.identity, "the input");
    const auto add = [&](const std::filesystem::path& path, std::string_view role) {
      struct stat status = {};
      if (::stat(path.c_str(), &status) != 0) return;
      if (const auto identity = FileIdentity::Of(status)) {
        taken.emplace(*identity, fmt::format("{} {}", role, path.string()));
      }
    };
    for (const std::filesystem::path& path : document.files()) add(path, "the configuration's");
    if (settings.source.path != "-") add(settings.source.path, "the pipeline's own input");
    return taken;
  }

  [[nodiscard]] Summary Summarise(EngineResult result) const {
    Summary summary{.totals = result.totals, .error = std::move(result.error)};
    for (const Chain::Link& link : settings.chain.links()) {
      summary.steps.push_back({std::string(link.kind->name), link.place.line});
    }
    Tally all;
    for (Tally& tally : result.tallies) {
      summary.moves += tally.moves;
      all.matched_rules.merge(tally.matched_rules);
      all.removed_members.merge(tally.removed_members);
      for (size_t step = 0; step < tally.steps.size(); ++step) {
        StepCounts& counts = summary.steps[step].counts;
        counts.events += tally.steps[step].events;
        counts.dropped += tally.steps[step].dropped;
        counts.values += tally.steps[step].values;
      }
    }
    summary.removed_members.assign(all.removed_members.begin(), all.removed_members.end());
    for (config::RuleId id = 0; id < document.rules().size(); ++id) {
      if (all.matched_rules.contains(id)) continue;
      const config::Rule& rule = document.rules()[id];
      summary.unmatched_rules.push_back(
          fmt::format("{}: {} matched no {}", document.Describe(rule.place), Quoted(rule.text),
                      rule.subject == config::Rule::Subject::kTable ? "table" : "column"));
    }
    return summary;
  }

  config::Document document;
  Settings settings;
  StopSignal stop;
};

Pipeline::Pipeline(const std::filesystem::path& file) : state_(std::make_unique<State>(file)) {}

Pipeline::~Pipeline() = default;

Summary Pipeline::Run(const RunOptions& options) {
  const Settings& settings = state_->settings;
  if (options.workers && (*options.workers < 1 || *options.workers > Limits::kMostWorkers)) {
    Fail<ConfigError>("the number of workers must be from 1 to {}", Limits::kMostWorkers);
  }
  const Crew crew = ChooseCrew(options.workers.value_or(settings.workers), settings.pinning,
                               CpuAllowance::Read());
  const PathTemplate path = state_->OutputPath(options.output);
  const OpenedSource input = state_->Open(options.input.value_or(settings.source.path));
  FileSink sink(path, state_->FilesRead(input), settings.limits.open_files);
  const Job job(settings, path);
  return state_->Summarise(RunEngine(job, crew, *input.source, sink, options.on_progress));
}

bool Pipeline::WritesToStdout(const RunOptions& options) const {
  const PathTemplate path = state_->OutputPath(options.output);
  return path.is_fixed() && path.Expand({}, kNoShard).path == "-";
}

CheckReport Pipeline::Check(const std::string& sample) {
  const OpenedSource input = state_->Open(sample);
  Job job(state_->settings, state_->settings.sink.path);
  job.past_errors = true;
  NullSink sink;
  Survey survey(job.chain);
  return survey.Finish(
      state_->Summarise(RunEngine(job, Crew(), *input.source, sink, {}, survey.observer())));
}

void Pipeline::Stop() noexcept { state_->stop.Raise(); }

}  // namespace tailrace
