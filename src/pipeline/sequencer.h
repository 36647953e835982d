#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pipeline/bad_messages.h"
#include "pipeline/chunk.h"
#include "pipeline/history.h"
#include "pipeline/job.h"
#include "pipeline/scoreboard.h"
#include "sink/sink.h"
#include "source/source.h"

namespace tailrace {

// The run stops at a bad message. All before it has gone to the sink, and can be confirmed.
class Halt : public Error {
 public:
  using Error::Error;
};

// The ordered stage. It gets chunks in the source's order, settles their notes, and passes their
// messages to the sink. For a file, it does nothing for an event without a note.
class Sequencer {
 public:
  struct Options {
    BadMessageHandler on_bad_message;
    std::function<void(const Plan&)> on_plan;  // For `check`, which needs no copy for each shard.
    bool forgets_subtables = false;            // Earlier runs wrote some, and kept no list.
  };

  Sequencer(const Job& job, Source& source, Sink& sink, History& history, Scoreboard& scoreboard,
            Options options);

  // Throws Halt, or what the sink does.
  void Accept(const Chunk& chunk);

 private:
  // Each of these returns false if the event is void.
  bool Settle(const Note& note);
  bool Judge(const Note& note);
  bool Broadcast(const Note& note);

  void Admit(const Note& note);
  [[nodiscard]] std::string NarrowTruncate(const Note& note, std::vector<std::string>& subtables,
                                           uint32_t shards, bool forgot);
  [[nodiscard]] std::string Obstacle(const Note& note, const std::string& subtable,
                                     uint32_t shards);
  [[nodiscard]] bool WriteCopies(const Note& note, const Message& message,
                                 const std::string* subtable, uint32_t shards);
  // Writes the messages before `end`.
  void Deliver(uint32_t end);
  void Write(uint32_t end);
  // Throws Halt unless the run goes on without this event.
  void Reject(const Note& note, std::string cause, bool of_table);
  [[nodiscard]] std::string_view LineAt(uint32_t line);

  const Job& job_;
  Source& source_;
  Sink& sink_;
  History& history_;
  Ledger& ledger_;
  Scoreboard& scoreboard_;
  Options options_;
  Buffer copy_;

  // Of the chunk at hand.
  const Chunk* chunk_ = nullptr;
  Progress progress_;
  uint32_t next_message_ = 0;
  uint32_t rest_line_ = 0;
  std::string_view rest_;
};

}  // namespace tailrace
