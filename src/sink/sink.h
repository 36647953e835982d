#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/route.h"

namespace tailrace {

// The names that a sink may place a message by. They are made from data, so a sink escapes them.
struct Destination {
  Destination() = default;
  Destination(std::string table_name, std::string topic_name, bool is_of_table);

  std::string table;
  std::string topic;
  bool of_table = false;  // Not so for a marker.
  uint64_t hash = 0;      // Of all the above.
};

struct Message {
  std::string_view bytes;  // Framed.
  const Destination* destination;
  uint32_t shard;
};

// One thread uses a sink, and gives it messages in the source's order. Its methods may block, and
// throw an Error if delivery fails.
class Sink {
 public:
  virtual ~Sink() = default;

  // The messages lie next to each other in memory, and are valid only during the call.
  virtual void Write(std::span<const Message> messages) = 0;
  // Passes on what it was holding back in the hope of more.
  virtual void Flush() = 0;
  // Delivers everything. `complete` is false if the run stopped at an error.
  virtual void Close(bool complete) = 0;
};

class NullSink final : public Sink {
 public:
  void Write(std::span<const Message> /*messages*/) override {}
  void Flush() override {}
  void Close(bool /*complete*/) override {}
};

}  // namespace tailrace
