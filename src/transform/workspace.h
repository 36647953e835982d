#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "kernels/hmac.h"
#include "model/batch.h"
#include "tailrace/report.h"

namespace tailrace {

// Gathers HMAC work from all the batches of a chunk, since a small batch cannot fill the lanes.
class HmacPool {
 public:
  // Valid until the next call. The key must outlive the pool.
  std::vector<kernels::HmacJob>& JobsFor(const kernels::HmacKey& key) {
    for (Queue& queue : queues_) {
      if (queue.key == &key) return queue.jobs;
    }
    return queues_.emplace_back(Queue{&key, {}}).jobs;
  }

  void Flush() {
    for (Queue& queue : queues_) {
      if (!queue.jobs.empty()) kernels::HmacSha256Hex(*queue.key, queue.jobs);
      queue.jobs.clear();
    }
  }

 private:
  struct Queue {
    const kernels::HmacKey* key;
    std::vector<kernels::HmacJob> jobs;
  };

  std::vector<Queue> queues_;
};

// What a worker lends to the steps while it transforms one chunk.
struct Workspace {
  Arena arena;
  HmacPool hmac;
  std::vector<std::string> failures;
  std::vector<StepCounts> counts;
  uint64_t random = 0;  // Differs from chunk to chunk and from run to run.

  // A bad value fails its own row and no other. The first cause is kept.
  void FailRow(Route& route, std::string_view column, std::string_view cause);
};

// One step's work on a batch, bound to one schema.
using Operator = std::function<void(Batch&, Workspace&)>;

}  // namespace tailrace
