#pragma once

#include <memory>

#include "sink/sink_type.h"

namespace tailrace {

// A kind of sink that can tell `check` what it would refuse.
class Rehearses {
 public:
  virtual ~Rehearses() = default;

  // A sink that refuses what the real one would, and changes nothing outside.
  [[nodiscard]] virtual std::unique_ptr<Sink> Rehearse(const SinkContext& context) const = 0;
};

// The base of such a sink.
class Rehearsal : public Sink {
 public:
  void Write(std::span<const Message> /*messages*/) override {}
  void Flush() final {}
  void Sync() final {}
  void Close(bool /*complete*/) final {}
};

}  // namespace tailrace
