#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pipeline/bad_messages.h"
#include "pipeline/engine.h"
#include "pipeline/scoreboard.h"
#include "pipeline/survey.h"
#include "pipeline/wiring.h"
#include "service/runtime.h"
#include "state/state_folder.h"
#include "tailrace/pipeline.h"

namespace tailrace {

// One run of a pipeline. After an outage it closes everything, waits, and starts again from the
// last checkpoint, just as a new process would, so that there is one way to recover.
class Supervisor {
 public:
  // Throws ConfigError if the run cannot start.
  Supervisor(const config::Document& document, const Settings& settings, const RunOptions& options,
             const StopSignal& stop);

  [[nodiscard]] Summary Run();

 private:
  [[nodiscard]] std::optional<Failure> Attempt();
  // Nothing, if the run is stopped while it waits for the sink.
  [[nodiscard]] std::optional<StateFolder::Checkpoint> Resume(History& history);
  [[nodiscard]] Keeping KeepingTerms() const;
  [[nodiscard]] std::optional<Failure> RunStages(const Job& job, History& history, Source& source,
                                                 const Survey::Forms& forms);
  [[nodiscard]] std::optional<Delivery::Checkpoints> Checkpoints(History& history);
  [[nodiscard]] std::function<bool()> Ticker();

  // Tries until the service answers. False if the run is stopped first.
  [[nodiscard]] bool Await(std::string_view service, const std::function<void()>& attempt);
  // Null if the run is stopped while it waits for the service.
  template <typename Type, typename Context>
  [[nodiscard]] auto Open(const Type& type, const Context& context, std::string_view service) {
    decltype(type.Open(context)) opened;
    std::ignore = Await(service, [&] { opened = type.Open(context); });
    return opened;
  }

  const config::Document& document_;
  const Settings& settings_;
  const RunOptions& options_;
  Wiring wiring_;
  Crew crew_;
  Monitor monitor_;
  Runtime runtime_;
  Scoreboard scoreboard_;
  std::optional<LineStyle> style_;
  ErrorPolicy policy_;
  std::optional<StateFolder> state_;
  std::optional<Keeping> keeping_;
  SnapshotRequest snapshot_;  // Until a checkpoint holds it.
  Backoff backoff_;
  std::string_view recovering_;  // The end whose outage caused this attempt.
};

// What a source is opened with, but for its position.
[[nodiscard]] SourceContext ContextFor(const Settings& settings, const Runtime& runtime,
                                       FactBook& facts);

}  // namespace tailrace
