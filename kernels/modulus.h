#pragma once

#include <cstdint>

namespace tailrace::kernels {

// Exact remainders by one divisor, with a mask or two multiplications in place of a division.
class Modulus {
 public:
  // `divisor` is at least 1.
  explicit Modulus(uint32_t divisor)
      : divisor_(divisor), inverse_((divisor & (divisor - 1)) == 0 ? 0 : UINT64_MAX / divisor) {}

  [[nodiscard]] uint32_t Reduce(uint64_t value) const {
    if (inverse_ == 0) return static_cast<uint32_t>(value & (divisor_ - 1));
    // The inverse is rounded down, so the quotient is right or one too small.
    const auto quotient = static_cast<uint64_t>((__uint128_t{value} * inverse_) >> 64);
    const uint64_t rest = value - quotient * divisor_;
    return static_cast<uint32_t>(rest < divisor_ ? rest : rest - divisor_);
  }

 private:
  uint64_t divisor_;
  uint64_t inverse_;  // Zero for a power of two.
};

}  // namespace tailrace::kernels
