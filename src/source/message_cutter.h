#pragma once

#include <optional>

#include "source/line_cutter.h"
#include "source/syntax.h"

namespace tailrace {

// Whether a text begins with an array of messages. Nothing if more of it must be seen.
[[nodiscard]] std::optional<bool> StartsArray(std::string_view text, Syntax syntax);

// Cuts a file of JSON from its start: the elements of any arrays there, made compact, and then
// messages that follow one another.
class MessageCutter final : public Cutter {
 public:
  MessageCutter(size_t limit, Syntax syntax) : limit_(limit), syntax_(syntax) {}

  size_t Cut(std::string_view text, bool at_end, Cuts& out) override;
  [[nodiscard]] uint64_t line() const override;
  [[nodiscard]] bool packs_lines() const override { return has_array_; }

 private:
  enum class State : uint8_t {
    kOutside,
    kBeforeArray,
    kBeforeFirst,
    kBeforeNext,
    kInValue,
    kInWord,  // Such as null.
    kAfterElement,
  };

  // Each returns how much it has taken.
  size_t TakePunctuation(char c);
  size_t TakeElement(std::string_view text, Cuts& out);

  size_t limit_;
  Syntax syntax_;
  State state_ = State::kOutside;
  bool has_array_ = false;
  uint64_t line_ = 0;
  std::optional<LineCutter> lines_;

  // The element that is open.
  Compactor compactor_;
  std::string word_;
  uint64_t first_line_ = 0;
  uint64_t span_ = 0;
  bool refused_ = false;
};

}  // namespace tailrace
