#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pipeline/bad_messages.h"
#include "pipeline/engine.h"
#include "pipeline/scoreboard.h"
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
  [[nodiscard]] StateFolder::Checkpoint Resume(History& history);
  [[nodiscard]] std::optional<Failure> RunStages(const Job& job, History& history, Source& source);
  [[nodiscard]] std::optional<Delivery::Checkpoints> Checkpoints(History& history);
  [[nodiscard]] std::function<bool()> Ticker();

  // Null if the run is stopped while it waits for the service.
  template <typename Type, typename Context>
  [[nodiscard]] auto Open(const Type& type, const Context& context, std::string_view service)
      -> decltype(type.Open(context));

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
  SnapshotRequest snapshot_;  // Until a checkpoint holds it.
  Backoff backoff_;
  std::string_view recovering_;  // The end whose outage caused this attempt.
};

// What a source is opened with, but for its position.
[[nodiscard]] SourceContext ContextFor(const Settings& settings, const Runtime& runtime,
                                       FactBook& facts);

}  // namespace tailrace
