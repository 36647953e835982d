#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

// Finds the bytes that give a text its structure.
namespace tailrace::kernels {

struct ByteSet {
  std::array<char, 6> bytes;  // A shorter list repeats one.
  uint8_t below = 0;          // Every smaller byte belongs too.
};

// A bit for each of 64 bytes, which is set if the byte is in the set.
[[nodiscard]] uint64_t MarkBlock(const char* block, const ByteSet& set);

// Walks over the bytes of a padded text that are in a set.
class Marks {
 public:
  Marks(std::string_view text, const ByteSet& set, size_t from = 0)
      : text_(text), set_(set), block_(from - kBlock) {}

  // The next one's index, or the text's size.
  size_t Next() {
    while (bits_ == 0) {
      block_ += kBlock;
      if (block_ >= text_.size()) return text_.size();
      bits_ = MarkBlock(text_.data() + block_, set_);
    }
    const size_t at = block_ + std::countr_zero(bits_);
    bits_ &= bits_ - 1;
    return std::min(at, text_.size());
  }

 private:
  static constexpr size_t kBlock = 64;

  std::string_view text_;
  const ByteSet& set_;
  size_t block_;
  uint64_t bits_ = 0;
};

}  // namespace tailrace::kernels
