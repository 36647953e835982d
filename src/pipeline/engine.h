#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/cpus.h"
#include "pipeline/job.h"
#include "pipeline/sequencer.h"
#include "pipeline/tally.h"
#include "sink/sink.h"
#include "source/source.h"
#include "tailrace/report.h"

namespace tailrace {

struct EngineResult {
  Progress totals;
  std::vector<Tally> tallies;
  std::optional<std::string> error;
};

// Runs the stages until the source ends or an event is bad, and then closes the sink.
//
//   source ──chunks──▶ workers ──▶ sequencer ──▶ sink
//      ▲                               │
//      └──────── reused chunks ◀───────┘
[[nodiscard]] EngineResult RunEngine(const Job& job, const Crew& crew, Source& source, Sink& sink,
                                     const std::function<void(const Progress&)>& on_progress = {},
                                     Sequencer::Observer observer = {});

}  // namespace tailrace
