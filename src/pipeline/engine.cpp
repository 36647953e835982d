#include "pipeline/engine.h"

#if __has_include(<concurrentqueue/moodycamel/blockingconcurrentqueue.h>)
#include <concurrentqueue/moodycamel/blockingconcurrentqueue.h>
#else
#include <concurrentqueue/blockingconcurrentqueue.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "pipeline/arena_runner.h"
#include "pipeline/worker.h"
#include "service/runtime.h"

namespace tailrace {
namespace {

constexpr size_t kMostBytesInFlight = size_t{64} << 20;
constexpr auto kTickInterval = std::chrono::milliseconds(100);
constexpr auto kKeepAliveInterval = std::chrono::seconds(1);

struct QueueTraits : moodycamel::ConcurrentQueueDefaultTraits {
  // An idle stage sleeps at once: spinning would take a core from a worker.
  static constexpr int MAX_SEMA_SPINS = 0;  // NOLINT(*-identifier-naming): moodycamel's name.
};

// Null tells a consumer to leave. Order holds only for each producing thread.
using Queue = moodycamel::BlockingConcurrentQueue<Chunk*, QueueTraits>;

// Each chunk that a worker holds back takes memory, and many workers keep the sequencer awake.
size_t ChunksForEachWake(size_t chunk_bytes, unsigned workers) {
  const size_t bytes = std::min(size_t{1} << 20, (size_t{4} << 20) / workers);
  return std::clamp<size_t>(bytes / chunk_bytes, 1, 16);
}

Chunk* Take(Queue& queue) {
  Chunk* chunk = nullptr;
  queue.wait_dequeue(chunk);
  return chunk;
}

// `outage` is what an Outage means where it was thrown.
Failure FailureOf(const std::exception_ptr& thrown, Failure::Kind outage) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Outage& error) {
    return {outage, error.what()};
  } catch (const ConfigError& error) {
    return {Failure::Kind::kMistake, error.what()};
  } catch (const Error& error) {
    return {Failure::Kind::kError, error.what()};
  } catch (const std::bad_alloc&) {
    return {Failure::Kind::kError, "out of memory"};
  } catch (const std::exception& error) {
    return {Failure::Kind::kError, std::string("internal error: ") + error.what()};
  }
}

class Engine {
 public:
  Engine(const Job& job, const Crew& crew, const Stages& stages)
      : job_(job),
        crew_(crew),
        source_(stages.source),
        sequencer_(stages.sequencer),
        delivery_(stages.delivery),
        on_tick_(stages.on_tick),
        chunks_for_each_wake_(ChunksForEachWake(job.settings.limits.chunk_bytes, crew.workers)),
        // The pool bounds memory, and a slow sink holds back the source by not returning chunks.
        pool_(chunks_for_each_wake_ * (2 * size_t{crew.workers} + 1)) {}

  std::optional<Failure> Run() {
    {
      // Started before any thread is pinned, since they inherit their creator's CPUs.
      const std::jthread ordered([this] { Sequence(); });
      const std::jthread reader =
          source_.blocks() ? std::jthread([this] { Read(); }) : std::jthread();
      RunCrew(crew_, [this](unsigned /*worker*/) { Work(); });
    }
    return std::move(failure_);
  }

 private:
  // One thread claims, so workers get chunks in rising order. False after the last.
  bool Claim(Chunk& chunk) {
    chunk.sequence = claimed_++;
    try {
      if (reader_fault_) std::rethrow_exception(reader_fault_);
      source_.Claim(chunk.input);
    } catch (const std::exception&) {
      chunk.fault = std::current_exception();
    }
    const bool more = !chunk.input.last && chunk.input.error.empty() && !chunk.fault;
    chunk.claimed_bytes = chunk.input.buffer.size();
    bytes_in_flight_ += chunk.claimed_bytes;
    claimed_queue_.enqueue(&chunk);
    return more;
  }

  void Read() {
    std::vector<Chunk*> spare;
    while (Chunk* freed = AwaitFree()) {
      spare.push_back(freed);
      // A pool of huge messages would be too large, so then part of it rests.
      for (; !spare.empty() && bytes_in_flight_ < kMostBytesInFlight; spare.pop_back()) {
        if (!Claim(*spare.back())) return;
      }
    }
  }

  Chunk* AwaitFree() {
    Chunk* chunk = nullptr;
    while (!free_queue_.wait_dequeue_timed(chunk, kKeepAliveInterval)) {
      try {
        if (!reader_fault_) source_.KeepAlive();
      } catch (const std::exception&) {
        reader_fault_ = std::current_exception();
      }
    }
    return chunk;
  }

  void Recycle(Chunk& chunk) {
    bytes_in_flight_ -= std::exchange(chunk.claimed_bytes, 0);
    chunk.Clear();
    if (source_.blocks()) {
      free_queue_.enqueue(&chunk);
    } else if (more_to_claim_) {
      more_to_claim_ = Claim(chunk);
    }
  }

  void Work() {
    Worker worker(job_);
    Buffer own_buffer;
    // After a fault the worker's state is in doubt, so it only passes chunks on.
    std::exception_ptr fault;
    std::vector<Chunk*> done;
    for (Chunk* chunk = Take(claimed_queue_); chunk != nullptr;) {
      try {
        if (!fault && !chunk->fault) Transform(worker, *chunk, own_buffer);
      } catch (const std::exception&) {
        fault = std::current_exception();
      }
      if (fault) chunk->fault = fault;
      done.push_back(chunk);
      // Waking the sequencer costs as much as a tenth of a chunk, so while there is more to do
      // it is woken for several at once.
      const bool busy = claimed_queue_.try_dequeue(chunk);
      if (!busy || done.size() == chunks_for_each_wake_) {
        done_queue_.enqueue_bulk(done.begin(), done.size());
        done.clear();
      }
      if (!busy) chunk = Take(claimed_queue_);
    }
  }

  // What is loaded here goes into the worker's own buffer, which stays in its core's cache.
  void Transform(Worker& worker, Chunk& chunk, Buffer& own_buffer) const {
    const bool borrows = !job_.keeps_input && chunk.input.buffer.capacity() == 0;
    if (borrows) std::swap(chunk.input.buffer, own_buffer);
    Input& input = chunk.input;
    const uint64_t claimed = input.offset;
    // What such a worker has learnt from a chunk cannot be taken back.
    input.careful = job_.settings.is_sequential();
    source_.Load(input);
    if (!worker.Transform(chunk)) {
      input.buffer.Resize(0);
      input.offset = claimed;
      input.careful = true;
      source_.Load(input);
      worker.Transform(chunk);
    }
    if (borrows) std::swap(chunk.input.buffer, own_buffer);
    own_buffer.Resize(0);
  }

  void Sequence() {
    // After a sink's failure, nothing says what is durable.
    const auto accept_all = [this] {
      AcceptInOrder();
      if (!failure_) delivery_.End();
    };
    if (Attempt(accept_all)) Attempt([this] { delivery_.Checkpoint(); });
    Attempt([this] { delivery_.Close(/*complete=*/!failure_); });
    source_.Abandon();
    free_queue_.enqueue(nullptr);
    for (unsigned i = 0; i < crew_.workers; ++i) claimed_queue_.enqueue(nullptr);
  }

  template <typename Action>
  bool Attempt(const Action& action) {
    try {
      action();
      return true;
    } catch (const Halt& halt) {
      Record({Failure::Kind::kError, halt.what()});
      return true;
    } catch (const std::exception&) {
      Record(FailureOf(std::current_exception(), Failure::Kind::kSinkOutage));
      return false;
    }
  }

  // A sink that fails after a bad event has lost output, which the user must hear of too.
  void Record(Failure failure) {
    if (!failure_) {
      failure_ = std::move(failure);
    } else if (failure_->cause != failure.cause) {
      failure_->kind = std::min(failure_->kind, failure.kind);
      failure_->cause += '\n' + failure.cause;
    }
  }

  void AcceptInOrder() {
    for (Chunk& chunk : pool_) Recycle(chunk);
    std::vector<Chunk*> early(pool_.size());
    for (uint64_t next = 0;; ++next) {
      Chunk*& slot = early[next % early.size()];
      while (slot == nullptr) {
        Chunk* done = AwaitDone();
        early[done->sequence % early.size()] = done;
      }
      Chunk& chunk = *std::exchange(slot, nullptr);
      if (!Accept(chunk)) return;
      Recycle(chunk);
    }
  }

  // False if no more follow.
  bool Accept(const Chunk& chunk) {
    if (chunk.fault) {
      Record(FailureOf(chunk.fault, Failure::Kind::kSourceOutage));
      return false;
    }
    const Input& input = chunk.input;
    delivery_.Begin();
    sequencer_.Accept(chunk);
    if (input.error_may_pass) Record({Failure::Kind::kSourceOutage, input.error});
    if (input.error_may_pass || input.last) return false;
    delivery_.Passed(input);
    return true;
  }

  Chunk* AwaitDone() {
    for (Chunk* chunk = nullptr; on_tick_ || delivery_.due();) {
      const Clock::time_point now = Clock::now();
      if (on_tick_ && now >= next_tick_) {
        next_tick_ = now + kTickInterval;
        if (!on_tick_()) on_tick_ = nullptr;
      }
      if (delivery_.due() && now >= delivery_.due()) delivery_.Checkpoint();
      const Clock::time_point never = Clock::time_point::max();
      const Clock::time_point wake =
          std::min(on_tick_ ? next_tick_ : never, delivery_.due().value_or(never));
      if (wake != never && done_queue_.wait_dequeue_timed(chunk, wake - now)) return chunk;
    }
    return Take(done_queue_);
  }

  const Job& job_;
  const Crew& crew_;
  Source& source_;
  Sequencer& sequencer_;
  Delivery& delivery_;
  std::function<bool()> on_tick_;
  Clock::time_point next_tick_ = Clock::now() + kTickInterval;

  size_t chunks_for_each_wake_;
  std::vector<Chunk> pool_;
  Queue free_queue_;
  Queue claimed_queue_;
  Queue done_queue_;
  uint64_t claimed_ = 0;
  std::atomic<size_t> bytes_in_flight_ = 0;
  bool more_to_claim_ = true;

  std::exception_ptr reader_fault_;
  std::optional<Failure> failure_;
};

}  // namespace

std::optional<Failure> RunEngine(const Job& job, const Crew& crew, const Stages& stages) {
  return Engine(job, crew, stages).Run();
}

}  // namespace tailrace
