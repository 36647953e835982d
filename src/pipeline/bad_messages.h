#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/scoreboard.h"
#include "service/monitor.h"
#include "sink/sink.h"
#include "source/source.h"

namespace tailrace {

struct BadMessage {
  Origin origin;
  std::string_view table;  // Empty if it is not known.
  std::string cause;
  std::string_view line;  // Without its line feed. Empty if it was too long to keep.
  // It is not for dead letters, as when a rule does not fit its table and so no row of it can pass.
  bool must_stop = false;

  // The table and the cause.
  [[nodiscard]] std::string What() const;
};

// Says whether a run goes on after a bad message, and then has dealt with it.
using BadMessageHandler = std::function<bool(const BadMessage&)>;

// Handles bad messages as `--skip` and `on_error` say.
class ErrorPolicy {
 public:
  struct DeadLetters {
    Sink* sink = nullptr;
    bool is_queue = false;
    bool keep_raw = false;
  };

  ErrorPolicy(std::vector<std::string> skip, const Monitor& monitor, Scoreboard& scoreboard)
      : skip_(std::move(skip)), monitor_(monitor), scoreboard_(scoreboard) {}

  [[nodiscard]] bool Handle(const BadMessage& message, const DeadLetters& letters);

 private:
  [[nodiscard]] bool Skips(const BadMessage& message);

  std::vector<std::string> skip_;
  std::map<size_t, std::string> skipped_;  // What each of those has been used for.
  const Monitor& monitor_;
  Scoreboard& scoreboard_;
  uint64_t letters_ = 0;
};

}  // namespace tailrace
