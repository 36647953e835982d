#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tailrace {

// One ordered part of a source whose parts can pass between instances. It lives as long as its
// source does.
struct Partition {
  std::string topic;
  int32_t number = 0;
  bool has_siblings = false;  // Its topic has other partitions, which are in no order with it.
};

// Where a source would go on from.
struct Position {
  // The most that a broker keeps with an offset, by default.
  static constexpr size_t kLongestMemo = 4096;
  // Tells a memo from what other programs keep there.
  static constexpr std::string_view kMemoPrefix = "tailrace-";

  struct Offset {
    const Partition* partition;
    int64_t next;
    // The history that the partition's next owner needs. The pipeline fills it in, as ASCII.
    std::string memo;
    int64_t previous = 0;  // Where the last checkpoint, or the assignment, left it.
  };

  // One JSON value, for the state folder. Every later release must be able to read it.
  std::string saved = "null";

  // For a consumer group: the offsets that have moved since the last checkpoint, and the
  // membership that a transaction commits them under.
  std::vector<Offset> offsets;
  std::shared_ptr<const void> membership;

  std::string history;  // The pipeline fills it in if there is a state folder.
};

// A partition's place, as a sink has committed it with its data.
struct KeptOffset {
  std::string topic;
  int32_t partition = 0;
  int64_t next = 0;
  std::string memo;
};

// What becomes of output that was written after the last checkpoint, if the run dies.
enum class Guarantee : uint8_t {
  kAtLeastOnce,  // It stays, and is written again.
  kCutBack,      // It is removed. The position in the state folder is the only true one.
  kTransaction,  // It is aborted. The sink commits the source's offsets, and the source must not.
};

}  // namespace tailrace
