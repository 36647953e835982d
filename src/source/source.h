#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"

namespace tailrace {

// A piece of a feed.
struct Input {
  Buffer buffer;
  std::string_view text;  // Whole messages, each ended by a line feed. Padded.
  uint64_t offset = 0;    // For the source's own use, between Claim and Load.
  bool last = false;
  bool unterminated = false;  // The source ended without the last line feed, and added it.
  bool source_idle = false;   // Nothing more is waiting, so the sink should not wait either.
  std::string error;          // Reading failed after `text`.

  void Clear() {
    buffer.Resize(0);
    *this = {std::move(buffer)};
  }
};

class Source {
 public:
  virtual ~Source() = default;

  // Whether Claim can wait, and so needs a thread of its own.
  [[nodiscard]] virtual bool blocks() const = 0;
  // Takes the next piece. One thread calls it, until a piece is marked as the last.
  virtual void Claim(Input& input) = 0;
  // Finishes a claimed piece. Workers call it at once for different pieces, so that whatever it
  // reads is in the cache of the core that needs it.
  virtual void Load(Input& /*input*/) const {}
  // Ends a wait in Claim for good. Safe from any thread.
  virtual void Abandon() {}

  // Where a message is, for an error. The first is number 1.
  [[nodiscard]] virtual std::string Describe(uint64_t message) const = 0;
  [[nodiscard]] virtual std::optional<uint64_t> size() const { return std::nullopt; }
};

}  // namespace tailrace
