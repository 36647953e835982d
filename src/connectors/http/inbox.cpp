#include "connectors/http/inbox.h"

namespace tailrace::http {
namespace {

constexpr uint64_t kMostUnclaimedBytes = uint64_t{4} << 20;
constexpr std::chrono::seconds kSenderCheckInterval{1};

}  // namespace

// A place in the queue of requests, which is given up however the request ends.
class Inbox::Turn {
 public:
  Turn(Inbox& inbox, Lock& lock) : inbox_(inbox), lock_(lock), ticket_(inbox.next_ticket_++) {
    inbox_.tickets_.insert(ticket_);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    if (!lock_.owns_lock()) lock_.lock();
    inbox_.tickets_.erase(ticket_);
    inbox_.changed_.notify_all();
  }

  [[nodiscard]] bool has_come() const {
    return *inbox_.tickets_.begin() == ticket_ &&
           inbox_.entered_ - inbox_.claimed_ <
               std::max<uint64_t>(kMostUnclaimedBytes, inbox_.chunk_bytes_);
  }

 private:
  Inbox& inbox_;
  Lock& lock_;
  uint64_t ticket_;
};

bool Inbox::Deliver(const std::function<std::string()>& read,
                    const std::function<bool()>& has_left) {
  Lock lock(mutex_);
  {
    const Turn turn(*this, lock);
    if (!Await(lock, [&] { return !open_ || turn.has_come(); }, has_left) || !open_) return false;
    lock.unlock();
    std::string lines = read();
    lock.lock();
    // A sender that timed out may have sent newer rows since, over another connection.
    if (!open_ || has_left()) return false;
    if (lines.empty()) return true;
    entered_ += lines.size();
    unclaimed_.push_back(std::move(lines));
  }
  claimer_.Ring();
  const uint64_t end = entered_;
  Await(lock, [&] { return abandoned_ || confirmed_ >= end; }, has_left);
  return confirmed_ >= end;
}

bool Inbox::Await(Lock& lock, const std::function<bool()>& done,
                  const std::function<bool()>& has_left) {
  while (!changed_.wait_for(lock, kSenderCheckInterval, done)) {
    if (has_left()) return false;
  }
  return true;
}

bool Inbox::is_open() const {
  const Lock lock(mutex_);
  return open_;
}

void Inbox::Claim(Input& input, const StopSignal& stop) {
  for (;; AwaitReadable({claimer_.descriptor(), stop.descriptor()})) {
    if (stop.raised()) Close();
    claimer_.Clear();
    const Lock lock(mutex_);
    if (!open_ || HasPiece()) {
      Fill(input);
      return;
    }
  }
}

// Less than a chunk waits for the checkpoint that is being made, and then shares the next.
bool Inbox::HasPiece() const {
  return entered_ - claimed_ >= chunk_bytes_ ||
         (confirmed_ >= checkpoint_asked_ && entered_ > checkpoint_asked_);
}

void Inbox::Fill(Input& input) {
  while (!unclaimed_.empty() && input.buffer.size() < chunk_bytes_) {
    const auto rest = std::string_view(unclaimed_.front()).substr(claimed_ - claimed_requests_end_);
    const size_t room = std::min(chunk_bytes_ - input.buffer.size(), rest.size());
    const size_t size = rest.find('\n', room - 1) + 1;
    input.buffer.Append(rest.substr(0, size));
    claimed_ += size;
    if (size == rest.size()) {
      unclaimed_.pop_front();
      claimed_requests_end_ = claimed_;
    }
  }
  input.text = input.buffer.view();
  input.source_idle = unclaimed_.empty();
  input.last = abandoned_ || (!open_ && unclaimed_.empty());
  input.wants_checkpoint =
      confirmed_ >= checkpoint_asked_ && claimed_requests_end_ > checkpoint_asked_;
  if (input.wants_checkpoint) checkpoint_asked_ = claimed_;
  changed_.notify_all();
}

void Inbox::Confirm(uint64_t end) {
  const Lock lock(mutex_);
  confirmed_ = end;
  changed_.notify_all();
  claimer_.Ring();
}

void Inbox::Close() {
  const Lock lock(mutex_);
  open_ = false;
  changed_.notify_all();
  claimer_.Ring();
}

void Inbox::Abandon() {
  Close();
  const Lock lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

}  // namespace tailrace::http
