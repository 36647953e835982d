#include "connectors/kinesis/shard_map.h"

#include <algorithm>
#include <utility>

namespace tailrace::kinesis {

ShardMap::ShardMap(std::vector<Shard> listed) {
  for (const Shard& shard : listed) ids_.push_back(shard.id);
  std::ranges::sort(ids_);
  for (Shard& shard : listed) {
    if (std::ranges::none_of(shard.parents, [&](const auto& id) { return Lists(id); })) {
      ++first_count_;
    }
    if (shard.open) open_.push_back(std::move(shard));
  }
  std::ranges::sort(open_, {}, &Shard::first);
}

size_t ShardMap::IndexOf(HashKey key) const {
  return std::ranges::upper_bound(open_.begin() + 1, open_.end(), key, {}, &Shard::first) -
         (open_.begin() + 1);
}

bool ShardMap::Lists(const std::string& id) const { return std::ranges::binary_search(ids_, id); }

HashKey HashKeyOf(uint32_t number, uint32_t slots) {
  const HashKey width = ~HashKey{0} / slots;
  // The margin keeps clear of the bounds, which each service rounds in its own way.
  HashKey key = width * (number % slots) + (width >> 34);
  // The rounds of a slot start at 0, 1/2, 1/4, 3/4, 1/8 and so on of its width.
  HashKey step = width / 2;
  for (uint32_t round = number / slots; round != 0; round /= 2, step /= 2) {
    if (round % 2 != 0) key += step;
  }
  return key;
}

}  // namespace tailrace::kinesis
