#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/chunk.h"
#include "pipeline/job.h"
#include "pipeline/ledger.h"
#include "pipeline/recent_deletes.h"
#include "sink/sink.h"
#include "source/source.h"
#include "tailrace/report.h"

namespace tailrace {

// The ordered stage. It gets chunks in the source's order, settles their notes, and passes their
// messages to the sink. It does nothing for an event without a note.
class Sequencer {
 public:
  // For `check`. Both are called on the sequencer's thread.
  struct Observer {
    std::function<void(const Plan&)> on_plan;
    std::function<void(const std::string& place, const std::string& cause)> on_error;
  };

  Sequencer(const Job& job, const Source& source, Sink& sink, Observer observer = {});

  // Throws at a bad event, once everything before it has gone to the sink.
  void Accept(const Chunk& chunk);

  [[nodiscard]] const Progress& progress() const { return progress_; }

 private:
  // Returns false if the event is void.
  bool Judge(const Chunk& chunk, const Note& note);
  void Broadcast(const Chunk& chunk, const Note& note);
  void WriteCopy(const Message& message, const std::string* subtable, uint32_t shard);
  [[nodiscard]] std::vector<std::string> TruncatedSubtables(const Plan& plan) const;
  void Report(const Chunk& chunk, const Note& note, const std::string& cause);
  // Writes the messages before `end`, and moves on to `resume`.
  void Deliver(const Chunk& chunk, uint32_t end, uint32_t resume);

  const Job& job_;
  const Source& source_;
  Sink& sink_;
  Observer observer_;
  Ledger ledger_;
  RecentDeletes recent_deletes_;
  Progress progress_;
  uint64_t lines_ = 0;
  uint32_t next_message_ = 0;  // In the chunk at hand.
  std::string copy_;
};

}  // namespace tailrace
