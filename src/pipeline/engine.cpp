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

namespace tailrace {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostBytesInFlight = size_t{64} << 20;
constexpr auto kProgressInterval = std::chrono::milliseconds(100);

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

std::string Describe(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory";
  const bool expected = dynamic_cast<const Error*>(&error) != nullptr;
  return (expected ? "" : "internal error: ") + std::string(error.what());
}

class Engine {
 public:
  Engine(const Job& job, const Crew& crew, Source& source, Sink& sink,
         const std::function<void(const Progress&)>& on_progress, Sequencer::Observer observer)
      : job_(job),
        crew_(crew),
        source_(source),
        sink_(sink),
        on_progress_(on_progress),
        sequencer_(job, source, sink, std::move(observer)),
        chunks_for_each_wake_(ChunksForEachWake(job.settings.limits.chunk_bytes, crew.workers)),
        // The pool bounds memory, and a slow sink holds back the source by not returning chunks.
        pool_(chunks_for_each_wake_ * (2 * size_t{crew.workers} + 1)) {
    result_.tallies.resize(crew.workers);
  }

  EngineResult Run() {
    {
      // Started before any thread is pinned, since they inherit their creator's CPUs.
      const std::jthread ordered([this] { Sequence(); });
      const std::jthread reader =
          source_.blocks() ? std::jthread([this] { Read(); }) : std::jthread();
      RunCrew(crew_, [this](unsigned worker) { Work(worker); });
    }
    result_.totals = Totals();
    return std::move(result_);
  }

 private:
  // One thread claims, so workers get chunks in rising order. False after the last.
  bool Claim(Chunk& chunk) {
    chunk.sequence = claimed_++;
    try {
      source_.Claim(chunk.input);
    } catch (const std::exception& error) {
      chunk.input = {.last = true, .error = Describe(error)};
    }
    const bool more = !chunk.input.last;
    chunk.claimed_bytes = chunk.input.buffer.size();
    bytes_in_flight_ += chunk.claimed_bytes;
    claimed_queue_.enqueue(&chunk);
    return more;
  }

  void Read() {
    std::vector<Chunk*> spare;
    while (Chunk* freed = Take(free_queue_)) {
      spare.push_back(freed);
      // A pool of huge messages would be too large, so then part of it rests.
      for (; !spare.empty() && bytes_in_flight_ < kMostBytesInFlight; spare.pop_back()) {
        if (!Claim(*spare.back())) return;
      }
    }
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

  void Work(unsigned index) {
    Worker worker(job_);
    Buffer own_buffer;
    // After a fault the worker's state is in doubt, so it only passes chunks on.
    std::string fault;
    std::vector<Chunk*> done;
    for (Chunk* chunk = Take(claimed_queue_); chunk != nullptr;) {
      try {
        if (fault.empty()) Transform(worker, *chunk, own_buffer);
      } catch (const std::exception& error) {
        fault = Describe(error);
      }
      if (!fault.empty()) {
        chunk->Clear();
        chunk->input.error = fault;
      }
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
    result_.tallies[index] = worker.TakeTally();
  }

  // What is loaded here goes into the worker's own buffer, which stays in its core's cache.
  void Transform(Worker& worker, Chunk& chunk, Buffer& own_buffer) const {
    const bool borrows = chunk.input.buffer.capacity() == 0;
    if (borrows) std::swap(chunk.input.buffer, own_buffer);
    source_.Load(chunk.input);
    worker.Transform(chunk);
    if (borrows) std::swap(chunk.input.buffer, own_buffer);
    own_buffer.Resize(0);
  }

  void Sequence() {
    Attempt([this] { AcceptInOrder(); });
    Attempt([this] { sink_.Close(/*complete=*/!result_.error); });
    source_.Abandon();
    free_queue_.enqueue(nullptr);
    for (unsigned i = 0; i < crew_.workers; ++i) claimed_queue_.enqueue(nullptr);
  }

  template <typename Action>
  void Attempt(const Action& action) {
    try {
      action();
    } catch (const std::exception& error) {
      // A sink that fails after a bad event has lost output, which the user must hear of too.
      const std::string cause = Describe(error);
      if (result_.error != cause) {
        result_.error = result_.error ? *result_.error + '\n' + cause : cause;
      }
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
      sequencer_.Accept(chunk);
      if (chunk.input.last) return;
      Recycle(chunk);
    }
  }

  Chunk* AwaitDone() {
    if (!on_progress_) return Take(done_queue_);
    for (Chunk* chunk = nullptr;;) {
      if (const Clock::time_point now = Clock::now(); now - last_progress_ >= kProgressInterval) {
        last_progress_ = now;
        on_progress_(Totals());
      }
      if (done_queue_.wait_dequeue_timed(chunk, kProgressInterval)) return chunk;
    }
  }

  [[nodiscard]] Progress Totals() const {
    Progress totals = sequencer_.progress();
    totals.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    return totals;
  }

  const Job& job_;
  const Crew& crew_;
  Source& source_;
  Sink& sink_;
  const std::function<void(const Progress&)>& on_progress_;
  Sequencer sequencer_;

  size_t chunks_for_each_wake_;
  std::vector<Chunk> pool_;
  Queue free_queue_;
  Queue claimed_queue_;
  Queue done_queue_;
  uint64_t claimed_ = 0;
  std::atomic<size_t> bytes_in_flight_ = 0;
  bool more_to_claim_ = true;

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_progress_ = start_;
  EngineResult result_;
};

}  // namespace

EngineResult RunEngine(const Job& job, const Crew& crew, Source& source, Sink& sink,
                       const std::function<void(const Progress&)>& on_progress,
                       Sequencer::Observer observer) {
  return Engine(job, crew, source, sink, on_progress, std::move(observer)).Run();
}

}  // namespace tailrace
