#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "format/writer.h"
#include "pipeline/chunk.h"
#include "pipeline/job.h"
#include "pipeline/plan_cache.h"
#include "pipeline/row_joiner.h"
#include "pipeline/tally.h"
#include "transform/router.h"

namespace tailrace {

// Takes a chunk through decoding, the steps and encoding while it is in one core's cache.
// A worker must get its chunks in rising order.
class Worker {
 public:
  explicit Worker(const Job& job);

  // False, with nothing done, if the input is hasty and a line is no message.
  bool Transform(Chunk& chunk);

 private:
  struct Event {
    Recipe* recipe;  // Null if the line is bad.
    Decoded message;
    uint32_t line;
    uint32_t row;  // Its first in the batch, or for a bad line, its failure.
  };

  // The latest message, if it has a gap.
  struct Gap {
    size_t first_span = 0;
    const Program* program = nullptr;
    bool in_ordered_stage = false;  // Which has the latest message, or will make it.
  };

  [[nodiscard]] bool Decode();
  void AddEvent(const Decoded& message);
  void AddUnfolded(Recipe& folded, Decoded message);
  // Why the line at the start of `rest` could not be decoded.
  [[nodiscard]] std::string Explain(std::string_view rest, const Error& error) const;
  void AddBadLine(std::string cause);
  void LoadBatches();
  void RunSteps();
  void Encode();
  void ForgetBatches();
  void HandOverTally();

  // False if the run stops at this line.
  bool EncodeLine(std::span<const Event> events);
  bool FailLine(const Event& event, std::string cause);
  void JoinRows(Writer::Mark start, size_t first_note);
  void EndTransaction(const Event& event);
  void EncodeEvent(const Event& event);
  [[nodiscard]] bool LeavesOut(const Recipe& recipe);
  [[nodiscard]] bool StandsAlone(const Recipe& recipe, const Route& route) const;
  void EncodeWithoutRows(const Event& event);
  void NoteOmissions(const Event& event, const Outcome& outcome);
  [[nodiscard]] size_t OffsetOfGap();
  void FillGap(std::string_view text);
  void EncodeTableEvent(const Event& event);
  void NoteSightings(const Event& event);
  void NoteKey(const Event& event);
  void Write(const Event& event, Rendering rendering, const Route& route);
  Note& AddNote(Note::Kind kind, const Event& event);
  // One that says how the messages from `first` on are written.
  Note& AddOwnNote(Note::Kind kind, const Event& event, size_t first);

  const Job& job_;
  Tally tally_;
  Workspace workspace_;
  Router router_;
  Writer writer_;
  RowJoiner joiner_;
  bool joins_rows_;
  Buffer commit_mark_;
  std::shared_ptr<PlanCache> cache_;

  // Of the chunk at hand.
  Chunk* chunk_ = nullptr;
  std::vector<Event> events_;
  std::vector<CachedPlan*> plans_;
  // The lines that were unfolded, as they came. A tombstone's key matches its delete's only so.
  std::vector<Event> folded_;
  uint32_t first_message_ = 0;  // Of the line at hand.
  Gap gap_;
};

}  // namespace tailrace
