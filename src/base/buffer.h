#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "kernels/padding.h"

namespace tailrace {

// Growable bytes that are always padded for the kernels.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view text) { Append(text); }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    bytes_ = std::move(other.bytes_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  [[nodiscard]] const char* data() const { return bytes_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  [[nodiscard]] std::string_view view() const { return {data(), size_}; }

  // Makes room for `extra` more bytes and returns where they go. Resize then keeps them.
  char* Reserve(size_t extra) {
    if (bytes_ == nullptr || size_ + extra > capacity_) {
      // With room to spare, so that a slightly larger chunk does not fault in new pages.
      const size_t capacity = std::max(size_ + extra + extra / 4, capacity_ + capacity_ / 2);
      Bytes larger(static_cast<char*>(::operator new(capacity + kernels::kPadding, kAlignment)));
      std::copy_n(data(), size_, larger.get());
      bytes_ = std::move(larger);
      capacity_ = capacity;
    }
    return bytes_.get() + size_;
  }

  void Resize(size_t size) { size_ = size; }

  void DropFront(size_t count) {
    if (count == 0) return;
    size_ -= count;
    std::memmove(bytes_.get(), data() + count, size_);
  }

  void Append(std::string_view text) {
    std::ranges::copy(text, Reserve(text.size()));
    size_ += text.size();
  }

 private:
  // On some CPUs, read() is five times slower into memory that is slightly out of line.
  static constexpr std::align_val_t kAlignment{64};

  struct Release {
    void operator()(char* bytes) const { ::operator delete(bytes, kAlignment); }
  };
  using Bytes = std::unique_ptr<char, Release>;

  Bytes bytes_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace tailrace
