#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/comparison.h"
#include "expr/predicate.h"

// What a condition's tree is lowered to.

namespace tailrace::expr {

// What a cell holds, as far as its first byte tells. kOther is left to the interpreter.
enum class Shape : uint8_t { kAbsent, kNull, kFalse, kTrue, kNumber, kText, kNested, kOther };
inline constexpr size_t kShapes = static_cast<size_t>(Shape::kOther) + 1;

// The interpreter has limits on digits, exponents and memory, which no such value comes near.
inline constexpr size_t kLongestPlain = 4096;

[[nodiscard]] inline bool IsPlainNumber(std::string_view number) {
  return number.size() <= 8 || (number.size() <= kLongestPlain &&
                                std::ranges::none_of(number, [](char c) { return c > '9'; }));
}

struct Predicate::Part {
  enum class Op : uint8_t {
    kFixed,  // The same for every row.
    kNot,
    kAnd,
    kOr,
    kTerm,     // A filter's.
    kByShape,  // Python's or ScEL's test of one column.
  };

  Op op = Op::kFixed;
  Verdict fixed = kUnknown;
  // Whether an unknown child may stand for an error, which no later child can then outweigh.
  bool in_order = false;
  std::vector<Part> children;

  uint32_t input = 0;
  std::shared_ptr<const Comparison> term;
  // For each shape, unless it has a comparison.
  std::array<Verdict, kShapes> verdicts{};
  std::vector<std::pair<Shape, std::shared_ptr<const Comparison>>> comparisons;
};

}  // namespace tailrace::expr
