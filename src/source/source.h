#pragma once

#include <any>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/file.h"
#include "model/whereabouts.h"
#include "service/position.h"

namespace tailrace {

// A piece of a feed. It may hold no message, and only move the position.
struct Input {
  Buffer buffer;
  std::string_view text;                  // Whole messages, each ended by a line feed. Padded.
  uint64_t offset = 0;                    // For the source's own use.
  std::any detail;                        // Likewise.
  std::any outer_detail;                  // For a source that reads through others.
  std::shared_ptr<const FileFacts> file;  // If it is a piece of one.
  bool last = false;
  bool unterminated = false;  // The source ended without the last line feed, and added it.
  bool may_grow = true;       // Such a line could still be finished: no later file exists.
  // Each line is taken for a message, unchecked. If one is none, the piece is loaded again with
  // `careful` set, since a message may span lines.
  bool hasty = false;
  bool careful = false;
  bool source_idle = false;       // Nothing more is waiting, so the sink should not wait either.
  bool wants_checkpoint = false;  // One is made right after this piece.
  std::string error;              // Reading failed after `text`.
  bool error_may_pass = false;    // It is an Outage.
  // Partitions that the source takes over here, each with the memo of its offset, or none.
  std::vector<std::pair<const Partition*, std::string>> memos;

  void Clear() {
    buffer.Resize(0);
    *this = {std::move(buffer)};
  }
};

// Where a message came from.
struct Origin {
  std::string place;     // For people: `topic orders, partition 3, offset 17`.
  std::string position;  // For --skip, and the same whenever it is read again: `orders:3:17`.
  bool is_line = false;  // Of a file.
};

// Opening a source changes nothing outside: it may only be looked at, by `check`. Work such as
// making a slot or joining a group starts with the first Claim.
class Source {
 public:
  virtual ~Source() = default;

  // Reading.

  // Whether Claim can wait, and so needs a thread of its own.
  [[nodiscard]] virtual bool blocks() const = 0;
  // Takes the next piece. One thread calls it, until a piece is marked as the last, which one must
  // be soon after a stop. If it throws, the piece is dropped, and earlier ones are delivered.
  virtual void Claim(Input& input) = 0;
  // That thread calls this about once a second instead, while a slow sink holds every chunk.
  virtual void KeepAlive() {}
  // Finishes a claimed piece. Workers call it at once for different pieces, so that whatever it
  // reads is in the cache of the core that needs it.
  virtual void Load(Input& /*input*/) const {}
  // Ends a wait in Claim for good. Safe from any thread. No checkpoint follows.
  virtual void Abandon() {}

  // Keeping its place. The ordered stage calls these, while Claim may be running. `line` counts
  // from 0 in the first piece that has not passed. A piece's text is still there in a run with
  // checkpoints.

  // The piece's first `lines` lines have gone to the sink. `whole` is false if the run stops at
  // the next one.
  virtual void Pass(const Input& input, uint32_t lines, bool whole) = 0;
  // The position after all that has passed, or nothing if a run could not go on from here.
  [[nodiscard]] virtual std::optional<Position> Reached() { return std::nullopt; }
  // All output before the position that was just reached is durable, and the position is saved.
  virtual void Confirm(const Position& /*position*/) {}

  // `line` may also be one past the piece's last, for the place of its error.
  [[nodiscard]] virtual Origin Locate(const Input& input, uint32_t line) const = 0;
  [[nodiscard]] virtual const Partition* PartitionOf(const Input& /*input*/,
                                                     uint32_t /*line*/) const {
    return nullptr;
  }
  // For a source that frames its messages: why this one is not JSON, if it is not. The decoder
  // could only speak of the frame.
  [[nodiscard]] virtual std::optional<std::string> Flaw(const Input& /*input*/,
                                                        uint32_t /*line*/) const {
    return std::nullopt;
  }

  // Before or after reading.

  // For a source that can list its tables: a line for each, an insert with every column.
  [[nodiscard]] virtual std::vector<std::string> Samples() { return {}; }
  [[nodiscard]] virtual std::optional<uint64_t> size() const { return std::nullopt; }
  // The files that it reads, which no sink may write.
  [[nodiscard]] virtual std::vector<FileIdentity> identities() const { return {}; }
};

// For a source of one file, which may have none.
[[nodiscard]] inline std::vector<FileIdentity> Identities(std::optional<FileIdentity> identity) {
  return identity ? std::vector{*identity} : std::vector<FileIdentity>();
}

}  // namespace tailrace
