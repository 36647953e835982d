#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "base/stop_signal.h"
#include "base/wakeup.h"
#include "source/source.h"

namespace tailrace::http {

// Joins requests into one feed, and tells each when its lines are durable. Places in the feed are
// counted in bytes.
//
// Requests enter one at a time, in the order in which they began, so a copy that is sent again
// cannot overtake the first. Only the one whose turn it is reads its body, which bounds memory.
class Inbox {
 public:
  explicit Inbox(size_t chunk_bytes) : chunk_bytes_(chunk_bytes) {}

  // For a request's thread. Calls `read` for the lines in the request's turn, and returns whether
  // they are durable. It gives up once `has_left` is true.
  [[nodiscard]] bool Deliver(const std::function<std::string()>& read,
                             const std::function<bool()>& has_left);
  [[nodiscard]] bool is_open() const;

  // For the source. Waits for the next piece.
  void Claim(Input& input, const StopSignal& stop);
  void Confirm(uint64_t end);
  // No more requests enter. Those that did are still claimed and confirmed.
  void Close();
  // Nothing more will be confirmed.
  void Abandon();

 private:
  class Turn;
  using Lock = std::unique_lock<std::mutex>;

  // False if the sender leaves first.
  bool Await(Lock& lock, const std::function<bool()>& done, const std::function<bool()>& has_left);
  [[nodiscard]] bool HasPiece() const;
  void Fill(Input& input);

  const size_t chunk_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Wakeup claimer_;
  bool open_ = true;
  bool abandoned_ = false;

  uint64_t next_ticket_ = 0;
  std::set<uint64_t> tickets_;  // Of the requests that have yet to enter.
  std::deque<std::string> unclaimed_;

  uint64_t entered_ = 0;
  uint64_t claimed_ = 0;
  uint64_t claimed_requests_end_ = 0;  // Also where the first of `unclaimed_` starts.
  uint64_t checkpoint_asked_ = 0;
  uint64_t confirmed_ = 0;
};

}  // namespace tailrace::http
