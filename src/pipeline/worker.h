#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "format/writer.h"
#include "pipeline/chunk.h"
#include "pipeline/job.h"
#include "pipeline/plan_cache.h"
#include "pipeline/tally.h"
#include "transform/router.h"

namespace tailrace {

// Takes a chunk through decoding, the steps and encoding while it is in one core's cache.
// A worker must get its chunks in rising order.
class Worker {
 public:
  explicit Worker(const Job& job);

  void Transform(Chunk& chunk);

 private:
  struct Event {
    Recipe* recipe;  // Null if the line is bad.
    Decoder::Message message;
    uint32_t line;
    uint32_t row;  // Its first in the batch, or for a bad line, its failure.
  };

  void Decode();
  void AddEvent(Decoder::Message message);
  void AddBadLine(std::string cause);
  void LoadBatches();
  void RunSteps();
  void Encode();
  void HandOverTally();

  // False if the run stops at this event.
  bool EncodeEvent(const Event& event);
  void EncodeTableEvent(const Event& event);
  void NoteKey(const Event& event);
  void Write(const Event& event, Rendering rendering, const Route& route);
  Note& AddNote(Note::Kind kind, const Event& event);

  const Job& job_;
  Tally tally_;
  Workspace workspace_;
  Router router_;
  Writer writer_;
  std::shared_ptr<PlanCache> cache_;

  // Of the chunk at hand.
  Chunk* chunk_ = nullptr;
  std::vector<Event> events_;
  std::vector<CachedPlan*> plans_;
  uint32_t first_message_ = 0;  // Of the event at hand.
};

}  // namespace tailrace
