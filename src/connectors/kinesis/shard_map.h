#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tailrace::kinesis {

using HashKey = __uint128_t;

struct Shard {
  std::string id;
  std::vector<std::string> parents;
  HashKey first = 0;
  HashKey last = 0;
  bool open = true;

  bool operator==(const Shard&) const = default;
};

// A stream's shards at one time.
class ShardMap {
 public:
  // `listed` holds an open shard.
  explicit ShardMap(std::vector<Shard> listed);

  // In the order of their hash keys.
  [[nodiscard]] const std::vector<Shard>& open() const { return open_; }
  [[nodiscard]] size_t IndexOf(HashKey key) const;
  [[nodiscard]] bool Lists(const std::string& id) const;

  // How many shards the stream had, as far back as it still lists them.
  [[nodiscard]] uint32_t first_count() const { return first_count_; }
  [[nodiscard]] bool lists_closed() const { return ids_.size() > open_.size(); }

 private:
  std::vector<Shard> open_;
  std::vector<std::string> ids_;  // Sorted.
  uint32_t first_count_ = 0;
};

// A shard number's place among all hash keys, which are cut into equal `slots`. It does not depend
// on the stream's shards, so resharding leads a number only from a parent to its child. The numbers
// that share a slot lie apart in it, so that a split shares them out.
[[nodiscard]] HashKey HashKeyOf(uint32_t number, uint32_t slots);

}  // namespace tailrace::kinesis
