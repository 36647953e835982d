#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "service/runtime.h"
#include "sink/sink.h"

namespace tailrace {

// A message with text put in at an offset, and the bytes that it needs.
class PatchedMessage {
 public:
  PatchedMessage(const Message& message, size_t at, std::string_view text, size_t replaced = 0)
      : message_(message) {
    bytes_.Append(message.bytes.substr(0, at));
    bytes_.Append(text);
    bytes_.Append(message.bytes.substr(at + replaced));
    message_.bytes = bytes_.view();
  }

  [[nodiscard]] const Message& message() const { return message_; }

 private:
  Buffer bytes_;
  Message message_;
};

// Where a format marks the last row of a transaction, a row is not known to be the last until the
// next is written or the transaction ends. A chunk's last row waits here for that.
class HeldRow {
 public:
  explicit HeldRow(Sink& sink) : sink_(sink) {}

  // `gap` is where the mark would go.
  void Hold(const Message& message, size_t gap) {
    Release();
    held_.emplace(message, gap, "");
    destination_ = *message.destination;
    gap_ = gap;
    since_ = Clock::now();
  }

  // Writes it, if there is one.
  void Release(std::string_view mark = {}) {
    if (!held_) return;
    Message message = held_->message();
    message.destination = &destination_;
    const PatchedMessage marked(message, gap_, mark);
    held_.reset();
    sink_.Write({&marked.message(), 1});
  }

  // Nothing, if no row waits.
  [[nodiscard]] std::optional<Clock::time_point> since() const {
    return held_ ? std::optional(since_) : std::nullopt;
  }

 private:
  Sink& sink_;
  std::optional<PatchedMessage> held_;
  Destination destination_;
  size_t gap_ = 0;
  Clock::time_point since_;
};

}  // namespace tailrace
