#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/padding.h"

namespace tailrace::kernels {

// The same numbers on every run and with every standard library.
class Random {
 public:
  uint64_t Next() { return engine_(); }

  // Both ends are included.
  size_t Between(size_t low, size_t high) { return low + (Next() % (high - low + 1)); }

  // With no alphabet, any bytes.
  std::string Text(size_t size, std::string_view alphabet = {}) {
    std::string text(size, '\0');
    for (char& c : text) {
      c = alphabet.empty() ? static_cast<char>(Next()) : alphabet[Next() % alphabet.size()];
    }
    return text;
  }

 private:
  std::mt19937_64 engine_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

// Exactly kPadding bytes follow the values, so AddressSanitizer sees a kernel that goes further.
template <class T>
class Padded {
 public:
  explicit Padded(size_t size, T filler = static_cast<T>(0xa5))
      : storage_(size + (kPadding / sizeof(T)), filler) {}

  [[nodiscard]] T* Data() { return storage_.data(); }
  [[nodiscard]] std::span<T> Span() { return {Data(), storage_.size() - (kPadding / sizeof(T))}; }
  [[nodiscard]] std::vector<T> Values() { return {Span().begin(), Span().end()}; }

 private:
  std::vector<T> storage_;
};

// Texts that are each padded in an allocation of their own.
class PaddedTexts {
 public:
  void Add(std::string_view text, char filler = '\xa5') {
    char* copy = copies_.emplace_back(text.size(), filler).Data();
    std::ranges::copy(text, copy);
    views_.emplace_back(copy, text.size());
  }

  [[nodiscard]] std::span<const std::string_view> Views() const { return views_; }

 private:
  std::vector<Padded<char>> copies_;
  std::vector<std::string_view> views_;
};

inline PaddedTexts RandomTexts(Random& random, size_t count, size_t shortest, size_t longest) {
  PaddedTexts texts;
  for (size_t i = 0; i < count; ++i) texts.Add(random.Text(random.Between(shortest, longest)));
  return texts;
}

inline PaddedTexts TextsOfEveryLength(Random& random, size_t longest) {
  PaddedTexts texts;
  for (size_t size = 0; size <= longest; ++size) texts.Add(random.Text(size));
  return texts;
}

}  // namespace tailrace::kernels
