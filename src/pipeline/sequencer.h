#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "pipeline/bad_messages.h"
#include "pipeline/broadcast.h"
#include "pipeline/chunk.h"
#include "pipeline/held_row.h"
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
    std::function<void(const Plan&)> on_plan;  // For `check`.
    std::function<void(std::string_view)> on_warning;
  };

  Sequencer(const Job& job, Source& source, Sink& sink, History& history, Scoreboard& scoreboard,
            Options options);

  // Throws Halt, or what the sink does.
  void Accept(const Chunk& chunk);

  [[nodiscard]] HeldRow& held_row() { return held_row_; }

 private:
  // Of an event in the chunk at hand.
  struct Place {
    uint32_t line;
    uint32_t earlier_events;
    const std::string* table;  // Null if the line could not be decoded.
  };

  // Each of these returns false if the line is void.
  bool SettleLine(std::span<const Note> notes);
  bool Settle(const Note& note);
  bool Judge(const Note& note);
  bool WriteEverywhere(const Note& note);

  bool WriteWithPlaceholders(const Note& note);
  bool WriteCopy(const Note& note, const Message& copy);

  void Admit(const Note& note);
  void HoldOpenRow();
  void Hold(const Message& message, size_t gap);
  [[nodiscard]] Broadcast BroadcastOf(const Note& note) const;
  // Writes the chunk's messages before `end`.
  void Deliver(uint32_t end);
  void Write(std::span<const Message> messages);

  [[nodiscard]] static Place PlaceOf(const Note& note);
  // All before the event has been written. Throws Halt unless the run goes on without it.
  // `piece` is the part of its line that is bad, if not all is.
  void Reject(const Place& place, std::string cause, bool must_stop, std::string_view piece = {});
  [[nodiscard]] std::string_view LineAt(uint32_t line);

  const Job& job_;
  Source& source_;
  Sink& sink_;
  History& history_;
  Ledger& ledger_;
  Scoreboard& scoreboard_;
  Options options_;
  HeldRow held_row_;

  // Of the chunk at hand.
  const Chunk* chunk_ = nullptr;
  Progress progress_;
  uint32_t next_message_ = 0;
  uint32_t rest_line_ = 0;
  std::string_view rest_;
};

}  // namespace tailrace
