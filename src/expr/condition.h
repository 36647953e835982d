#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tailrace::expr {

struct Literal {
  enum class Kind : uint8_t { kNull, kBoolean, kInteger, kFraction, kString, kTime };

  Kind kind = Kind::kNull;
  std::string text;   // A number's digits, or a string's bytes.
  int64_t value = 0;  // A boolean as 0 or 1, or a time in microseconds.
};

// What a column is tested for.
struct Term {
  enum class Test : uint8_t {
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kContains,
    kLacks,
    kIn,
    kNotIn,
  };

  Test test = Test::kEqual;
  std::vector<Literal> literals;  // One, or a set's members, which are of one kind.

  [[nodiscard]] Literal::Kind kind() const { return literals.front().kind; }
};

}  // namespace tailrace::expr
