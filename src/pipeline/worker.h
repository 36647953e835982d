#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pipeline/chunk.h"
#include "pipeline/emitter.h"
#include "pipeline/job.h"
#include "pipeline/plan_cache.h"
#include "pipeline/tally.h"

namespace tailrace {

// Takes a chunk through decoding, the steps and encoding while it is in one core's cache.
// A worker must get its chunks in rising order.
class Worker {
 public:
  explicit Worker(const Job& job);

  // False, with nothing done, if the input is hasty and a line is no message.
  bool Transform(Chunk& chunk);

 private:
  [[nodiscard]] bool Decode();
  void AddEvent(const Decoded& message);
  void AddUnfolded(Recipe& folded, Decoded message);
  // Why the line at the start of `rest` could not be decoded.
  [[nodiscard]] std::string Explain(std::string_view rest, const Error& error) const;
  void AddBadLine(std::string cause);
  void LoadBatches();
  void RunSteps();
  void ForgetBatches();
  void HandOverTally();

  const Job& job_;
  Tally tally_;
  Workspace workspace_;
  Emitter emitter_;
  std::shared_ptr<PlanCache> cache_;

  // Of the chunk at hand.
  Chunk* chunk_ = nullptr;
  std::vector<Event> events_;
  std::vector<CachedPlan*> plans_;
  std::vector<Event> folded_;
};

}  // namespace tailrace
