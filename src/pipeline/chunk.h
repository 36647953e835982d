#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "pipeline/tally.h"
#include "sink/sink.h"
#include "source/source.h"
#include "transform/plan.h"

namespace tailrace {

// Something about one event that depends on history, and so is left to the ordered stage.
struct Note {
  enum class Kind : uint8_t {
    kRefused,        // No row of its table can pass. Otherwise like a failure.
    kFailure,        // The event is bad. `value` indexes the chunk's failures.
    kBadPiece,       // Only a piece of the line is. Its text follows the cause there.
    kSchema,         // A plan is used that the table's earlier schemas may speak against.
    kMemberFound,    // A document has the member that the plan seeks at `value`.
    kMemberMissing,  // It lacks it, which matters if it is the table's first.
    kSubtable,       // A row goes to the subtable `name`, which may be new.
    kDeleted,        // The tombstone for the key with hash `value` is to be absorbed.
    kWritten,        // That key is in use again, so its next tombstone is a delete of its own.
    kTombstone,      // The event, with its other notes, is void if it follows its delete.
    kAlias,          // A tombstone for this row would be taken for one of table `name`.
    kTombstoneName,  // `value` is 1 if the tombstone's table is in doubt.
    kUnplaced,       // A tombstone lacks a column that a step needs.
    kMustBeAll,  // Steps spoil its identity's column `name`, so that must hold all of the table's.
    kMustBeWhole,  // Its row is written as whole, though its message may have left columns out.

    // The rest say how messages are written, once the line is known to be good.
    kCommit,            // A transaction ends, and its last row is one that the ordered stage holds.
    kMayOmit,           // Columns that it left out get placeholders, at the offset `value`.
    kDeleteEverywhere,  // The event's messages have marks for the shard, and for the subtable if
                        // their table is `name` itself.
    kTruncate,          // Its message has marks for both.
  };

  Kind kind;
  uint32_t line;  // In the chunk, from 0.
  uint32_t earlier_events;
  uint32_t first_message;  // The line's output.
  uint32_t end_message;
  const Plan* plan = nullptr;
  uint64_t value = 0;
  Plan::Use need{};
  const std::string* name = nullptr;  // A subtable is as a route has it.
  uint32_t first_own = 0;             // The event's part of the line's output.
  uint32_t end_own = 0;
};

// What travels through the pipeline: a piece of input, and then its output.
struct Chunk {
  uint64_t sequence = 0;
  size_t claimed_bytes = 0;
  Input input;
  // An exception cost the chunk its input or its output.
  std::exception_ptr fault;

  uint32_t lines = 0;
  uint32_t events = 0;
  uint32_t joined_events = 0;  // Those that were written into an earlier one's message.
  size_t open_gap = 0;         // In the last message, if it may yet be the last of its transaction.
  Buffer output;
  std::vector<Message> messages;
  std::vector<Note> notes;
  std::vector<std::string> failures;
  Tally tally;
  // Keeps alive the plans and destinations that these point to.
  std::shared_ptr<const void> referents;

  void Clear() {
    // A rare huge message must not keep its memory for the rest of the run.
    constexpr size_t kLargestKept = size_t{8} << 20;
    if (input.buffer.capacity() + output.capacity() > kLargestKept)
      *this = {sequence, claimed_bytes};
    input.Clear();
    lines = events = joined_events = 0;
    open_gap = 0;
    messages.clear();
    notes.clear();
    failures.clear();
    referents.reset();
  }
};

}  // namespace tailrace
