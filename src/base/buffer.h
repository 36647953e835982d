#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "kernels/padding.h"

namespace tailrace {

// Growable bytes that are always padded for the kernels.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view text) { Append(text); }

  [[nodiscard]] const char* data() const { return bytes_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  [[nodiscard]] std::string_view view() const { return {data(), size_}; }

  // Makes room for `extra` more bytes and returns where they go. Resize then keeps them.
  char* Reserve(size_t extra) {
    if (bytes_ == nullptr || size_ + extra > capacity_) {
      capacity_ = std::max(size_ + extra, capacity_ + capacity_ / 2);
      auto larger = std::make_unique_for_overwrite<Bytes>(capacity_ + kernels::kPadding);
      std::copy_n(data(), size_, larger.get());
      bytes_ = std::move(larger);
    }
    return bytes_.get() + size_;
  }

  void Resize(size_t size) { size_ = size; }

  void Append(std::string_view text) {
    std::ranges::copy(text, Reserve(text.size()));
    size_ += text.size();
  }

 private:
  using Bytes = char[];  // NOLINT(*-avoid-c-arrays): a vector would write to every page.

  std::unique_ptr<Bytes> bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace tailrace
