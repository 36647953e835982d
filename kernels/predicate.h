#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tailrace::kernels {

// How a value stands to a literal. They are bits, so that an operator is the set that it accepts.
inline constexpr uint8_t kLess = 1;
inline constexpr uint8_t kEqual = 2;
inline constexpr uint8_t kGreater = 4;

// Each function writes one byte for each input to `out`. `keys`, `out` and every text are padded.

// kLess, kEqual or kGreater, as each key is to `literal`.
void CompareKeys(std::span<const int64_t> keys, int64_t literal, uint8_t* out);

// kEqual for a key that is in `sorted_set`, kLess for any other. The set may have any size.
void FindKeys(std::span<const int64_t> keys, std::span<const int64_t> sorted_set, uint8_t* out);

// kEqual for a text that contains `needle`, kLess for any other.
void FindSubstring(std::span<const std::string_view> texts, std::string_view needle, uint8_t* out);

}  // namespace tailrace::kernels
