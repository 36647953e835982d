#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pipeline/cpus.h"
#include "pipeline/delivery.h"
#include "pipeline/job.h"
#include "pipeline/sequencer.h"
#include "source/source.h"

namespace tailrace {

struct Stages {
  Source& source;
  Sequencer& sequencer;
  Delivery& delivery;
  // Called about ten times a second from the ordered stage, for as long as it returns true.
  std::function<bool()> on_tick;
};

// Why the stages stopped, if the source did not simply end.
struct Failure {
  enum class Kind : uint8_t { kError, kMistake, kSourceOutage, kSinkOutage };

  Kind kind;
  std::string cause;
};

// Runs the stages until the source ends or something fails. It then makes a last checkpoint, unless
// the sink has failed, and closes the sink.
//
//   source ──chunks──▶ workers ──▶ sequencer ──▶ sink
//      ▲                               │
//      └──────── reused chunks ◀───────┘
[[nodiscard]] std::optional<Failure> RunEngine(const Job& job, const Crew& crew,
                                               const Stages& stages);

}  // namespace tailrace
