#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "pipeline/held_row.h"
#include "pipeline/history.h"
#include "service/monitor.h"
#include "sink/sink.h"
#include "source/source.h"
#include "state/state_folder.h"

namespace tailrace {

// Makes output durable, and only then moves the source's position.
class Delivery {
 public:
  // How a run keeps its place, if it does.
  struct Checkpoints {
    std::chrono::milliseconds interval;
    History& history;
    Monitor& monitor;
    StateFolder* state;   // May be null.
    std::string kept_as;  // The name under which the sink keeps the position, if it does.
  };

  Delivery(Source& source, Sink& sink, HeldRow& held_row, Sink* dead_letters,
           const std::optional<Checkpoints>& checkpoints)
      : source_(source),
        sink_(sink),
        held_row_(held_row),
        dead_letters_(dead_letters),
        checkpoints_(checkpoints) {}

  // Called for each piece before it goes to the sink, and after.
  void Begin();
  void Passed(const Input& input);
  // When the next checkpoint is to be made. Nothing, if no piece waits for one.
  [[nodiscard]] std::optional<Clock::time_point> due() const;
  void Checkpoint();
  void End() {
    if (before_end_) before_end_();
    sink_.End();
  }
  void BeforeEnd(std::function<void()> action) { before_end_ = std::move(action); }
  void Close(bool complete);

  [[nodiscard]] bool made_checkpoint() const { return made_checkpoint_; }
  // Whether nothing has gone to the sink since the last checkpoint.
  [[nodiscard]] bool is_settled() const { return settled_; }

 private:
  Source& source_;
  Sink& sink_;
  HeldRow& held_row_;
  Sink* dead_letters_;
  std::optional<Checkpoints> checkpoints_;
  std::optional<Clock::time_point> due_;
  std::function<void()> before_end_;
  bool made_checkpoint_ = false;
  bool settled_ = true;
};

}  // namespace tailrace
