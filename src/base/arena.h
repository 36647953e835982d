#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/buffer.h"

namespace tailrace {

// Scratch memory for one chunk. Every allocation is followed by readable padding, and stays where
// it is until Reset, which keeps the blocks for the next chunk.
class Arena {
 public:
  // Uninitialised.
  template <typename T = char>
  [[nodiscard]] std::span<T> Allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const size_t size = (count * sizeof(T) + kAlignment) & ~(kAlignment - 1);
    if (size > static_cast<size_t>(end_ - next_)) NextBlock(size);
    return {reinterpret_cast<T*>(std::exchange(next_, next_ + size)), count};
  }

  // Each item is `T()`.
  template <typename T>
  [[nodiscard]] std::span<T> Make(size_t count) {
    const std::span<T> items = Allocate<T>(count);
    for (T& item : items) std::construct_at(&item);
    return items;
  }

  // For a kernel's output, whose padding must not be anyone's data.
  template <typename T>
  [[nodiscard]] std::span<T> AllocatePadded(size_t count) {
    return Allocate<T>(count + kernels::kPadding / sizeof(T)).first(count);
  }

  [[nodiscard]] std::string_view Copy(std::string_view text) {
    char* copy = Allocate(text.size()).data();
    std::ranges::copy(text, copy);
    return {copy, text.size()};
  }

  // As Reset, but nearly free while all fits in one block.
  void Rewind() {
    if (used_blocks_ == 1 && blocks_.front().capacity() <= kLargestKept) {
      next_ = end_ - blocks_.front().capacity();
    } else if (used_blocks_ != 0) {
      Reset();
    }
  }

  void Reset() {
    // A rare huge value must not keep its memory for the rest of the run.
    std::erase_if(blocks_, [](const Buffer& block) { return block.capacity() > kLargestKept; });
    used_blocks_ = 0;
    next_ = end_ = nullptr;
  }

 private:
  static constexpr size_t kAlignment = 8;
  static constexpr size_t kBlockSize = size_t{128} << 10;
  static constexpr size_t kLargestKept = size_t{4} << 20;

  void NextBlock(size_t size) {
    if (used_blocks_ == blocks_.size()) blocks_.emplace_back();
    Buffer& block = blocks_[used_blocks_++];
    next_ = block.Reserve(std::max(size, kBlockSize));
    end_ = next_ + block.capacity();
  }

  std::vector<Buffer> blocks_;
  size_t used_blocks_ = 0;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace tailrace
