#pragma once

#include <string>
#include <vector>

#include "source/cutter.h"
#include "tests/fuzz/fuzz.h"

// Runs a Cutter as a source does.

namespace tailrace::fuzz {

struct Reading {
  struct Message {
    std::string text;  // Empty if it is too long.
    uint64_t line;
    std::string flaw;

    bool operator==(const Message&) const = default;
  };

  std::vector<Message> messages;
  std::string error;

  bool operator==(const Reading&) const = default;
};

inline void Collect(const Cutter& cutter, Cuts& cuts, size_t limit, Reading& reading) {
  if (cuts.count == 0) return;
  Flaws flaws = cutter.Convert(cuts.text, cuts.spots);
  std::string_view rest = cuts.text.view();
  Require(rest.ends_with('\n') && std::ranges::count(rest, '\n') == cuts.count,
          "each message is one line");
  for (uint32_t i = 0; i < cuts.count; ++i) {
    const std::string_view line = TakeUntil('\n', rest);
    reading.messages.push_back(
        {std::string(line.size() > limit ? "" : line), LineOf(cuts.spots, i), flaws[i]});
  }
}

// The text arrives `step` bytes at a time, and `room` is that of each piece.
inline Reading Read(Cutter&& cutter, std::string_view text, size_t limit, size_t step,
                    size_t room) {
  Reading reading;
  size_t arrived = 0;
  size_t taken = 0;
  for (bool hungry = true, at_end = false; reading.error.empty() && !(at_end && hungry);) {
    if (hungry) {
      at_end = arrived == text.size();
      arrived = std::min(arrived + step, text.size());
    }
    Cuts cuts{.room = room};
    try {
      taken += cutter.Cut(Padded(text.substr(taken, arrived - taken)).view(), at_end, cuts);
    } catch (const Error& error) {
      reading.error = std::to_string(cutter.line()) + ": " + error.what();
    }
    hungry = !cuts.full();
    Collect(cutter, cuts, limit, reading);
  }
  Require(taken == text.size() || !reading.error.empty(), "all of the text is taken");
  return reading;
}

}  // namespace tailrace::fuzz
