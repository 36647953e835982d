#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace tailrace {

// The hashes of keys whose delete has passed and whose tombstone has not. Partitions may be
// interleaved in a recording, so more than one can be waiting. In a feed with no tombstones none
// ever leaves, so the table has a fixed size, and the oldest in a set gives way.
class RecentDeletes {
 public:
  void Add(uint64_t hash) {
    if (sets_.empty()) sets_.resize(kSets);
    Remove(hash);
    Set& set = sets_[hash % kSets];
    std::ranges::rotate(set, set.end() - 1);
    set.front() = hash | 1;
  }

  [[nodiscard]] bool Contains(uint64_t hash) const {
    return !sets_.empty() && std::ranges::count(sets_[hash % kSets], hash | 1) > 0;
  }

  // True if it was there.
  bool Remove(uint64_t hash) {
    if (sets_.empty()) return false;
    Set& set = sets_[hash % kSets];
    auto* found = std::ranges::find(set, hash | 1);
    if (found == set.end()) return false;
    std::shift_left(found, set.end(), 1);
    set.back() = 0;
    return true;
  }

 private:
  static constexpr size_t kSets = 4096;
  using Set = std::array<uint64_t, 8>;

  std::vector<Set> sets_;
};

}  // namespace tailrace
