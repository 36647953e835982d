#pragma once

#include <array>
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
  // An event that goes on from where a probing plan has left its rows.
  struct Resumed {
    uint32_t event;
    uint32_t row;
    const CachedPlan* from;
    // If that plan unnests, the record that each row stands for. With none, a row belongs nowhere.
    std::array<const Finding*, 2> records;
    bool is_record;
  };

  [[nodiscard]] bool Decode();
  [[nodiscard]] bool AddPieces();
  void AddEvent(const Decoded& message);
  void AddEvent(Recipe& recipe, const Decoded& message);
  void Enlist(const Recipe& recipe);
  void AddUnfolded(Recipe& folded, Decoded message);
  // Why the line at the start of `rest` could not be decoded.
  [[nodiscard]] std::string Explain(std::string_view rest, const Error& error) const;
  void AddBadLine(std::string cause);
  void Locate();
  // For the plans that have not yet run.
  void MakeBatches();
  void Load(const Event& event);
  void Load(const Resumed& resumed);
  void RunSteps();
  // Gives each event of a probing plan its next one. False if there is none.
  bool Refine();
  void AddRecords(const Event& event);
  void Resume(Event event, std::array<const Finding*, 2> records, bool is_record);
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
  size_t plans_run_ = 0;
  bool has_probed_ = false;
  std::vector<Event> folded_;
  std::vector<Event> probed_;
  std::vector<Resumed> resumed_;
  std::vector<std::string_view> pieces_;
};

}  // namespace tailrace
