#include "pipeline/delivery.h"

#include <utility>

namespace tailrace {

void Delivery::Begin() {
  if (checkpoints_ && std::exchange(settled_, false)) {
    checkpoints_->monitor.SetOverdueFrom(Clock::now() + checkpoints_->interval);
  }
}

void Delivery::Passed(const Input& input) {
  if (input.source_idle) {
    sink_.Flush();
    if (dead_letters_ != nullptr) dead_letters_->Flush();
  }
  if (!checkpoints_) return;
  const Clock::time_point now = Clock::now();
  if (!due_) due_ = now + checkpoints_->interval;
  if (input.wants_checkpoint || now >= due()) Checkpoint();
}

// A checkpoint must let go of a held row, so for a while it waits for the transaction's end.
std::optional<Clock::time_point> Delivery::due() const {
  constexpr auto kLongestSilence = std::chrono::seconds(2);
  constexpr auto kLongestDelay = std::chrono::seconds(5);
  const std::optional<Clock::time_point> held = held_row_.since();
  if (!held) return due_;
  return std::min(*held + kLongestSilence, due_.value_or(*held) + kLongestDelay);
}

void Delivery::Checkpoint() {
  due_.reset();
  if (held_row_.since()) {
    held_row_.Release();
    sink_.Flush();
  }
  if (!checkpoints_ || sink_.awaits_end()) return;
  std::optional<Position> position = source_.Reached();
  if (!position) return;
  History& history = checkpoints_->history;
  for (Position::Offset& offset : position->offsets) offset.memo = history.Memo(*offset.partition);

  if (dead_letters_ != nullptr) dead_letters_->Sync();
  sink_.Sync();
  // Before a transaction commits: history that is ahead of the offsets is harmless, and history
  // that is behind them would lack subtables.
  StateFolder* state = checkpoints_->state;
  if (state != nullptr) {
    position->history = history.Save();
    state->Save({position->saved, position->history});
  }
  sink_.Commit(*position);
  if (state != nullptr && !checkpoints_->kept_as.empty()) state->SetKeptAs(checkpoints_->kept_as);
  source_.Confirm(*position);

  made_checkpoint_ = settled_ = true;
  checkpoints_->monitor.SetOverdueFrom(std::nullopt);
  const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
  checkpoints_->monitor.Set(Monitor::Gauge::kCheckpointTime, time.count());
}

void Delivery::Close(bool complete) {
  sink_.Close(complete);
  if (dead_letters_ != nullptr) dead_letters_->Close(complete);
}

}  // namespace tailrace
