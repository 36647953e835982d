#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "kernels/padding.h"
#include "tailrace/error.h"

// What the fuzz targets share. A target may refuse its input with an Error. Any other exception is
// a finding, and so is a sanitizer's report or a failed Require.

namespace tailrace::fuzz {

[[nodiscard]] inline std::string_view TextOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void Require(bool holds, const char* law) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", law);
  std::abort();
}

// Runs `parse`, and returns false if it throws an Error.
bool Accepts(const auto& parse) {
  try {
    parse();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Takes the text before the next `end`, or all that is left.
inline std::string_view TakeUntil(char end, std::string_view& rest) {
  const std::string_view part = rest.substr(0, rest.find(end));
  rest.remove_prefix(part.size() + (part.size() < rest.size() ? 1 : 0));
  return part;
}

// A text with exactly the padding that kernels may read, so that ASan sees any more. The padding
// holds what would mislead a scanner most.
class Padded {
 public:
  explicit Padded(std::string_view text, std::string_view ending = "")
      : bytes_(text.size() + ending.size() + kernels::kPadding) {
    const size_t size = text.copy(bytes_.data(), text.size());
    size_ = size + ending.copy(bytes_.data() + size, ending.size());
    for (size_t i = size_; i < bytes_.size(); ++i) bytes_[i] = "\\\"7,"[i % 4];
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::vector<char> bytes_;
  size_t size_;
};

}  // namespace tailrace::fuzz
