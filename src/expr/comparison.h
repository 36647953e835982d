#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "expr/condition.h"
#include "expr/order_key.h"
#include "expr/tree.h"
#include "model/cell.h"
#include "model/number.h"
#include "model/type.h"
#include "tailrace/error.h"

namespace tailrace::expr {

// A value that is not of the kind that the literal is.
class TypeMismatch : public Error {
 public:
  using Error::Error;
};

// A term lowered to kernels. Numbers, strings, times and booleans each map to a 64-bit key that
// keeps their order, so one kernel compares them all, and only a tie looks at the exact value.
class Comparison {
 public:
  struct Operand {
    int64_t key = 0;
    std::string_view exact;
  };

  explicit Comparison(Term term);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;

  [[nodiscard]] const Term& term() const { return term_; }

  // Throws TypeMismatch if no value of the type could be compared.
  void Check(Type type) const;

  [[nodiscard]] bool tests_for_null() const { return term_.kind() == Literal::Kind::kNull; }
  [[nodiscard]] bool holds_for_null() const {
    return tests_for_null() && term_.test == Term::Test::kEqual;
  }

  // For a cell that holds a value. Throws TypeMismatch, or Error if it does not fit its own type.
  [[nodiscard]] Operand Prepare(const Cell& cell, Type type, Arena& arena) const {
    const bool plain = !type.is_logical();
    if (plain && numeric_ && cell.is_number()) {
      return {NumberKey(PaddedToDouble(cell.json())), cell.json()};
    }
    if (plain && textual_ && cell.is_string() && !cell.escaped) {
      const std::string_view text(cell.data + 1, cell.size - 2);
      return {StringKey(text), text};
    }
    return PrepareAny(cell, type, arena);
  }

  // Sets `holds` to zero or non-zero for each operand. `keys` and `holds` are padded.
  void Test(std::span<const int64_t> keys, std::span<const std::string_view> exact, Type type,
            uint8_t* holds) const;

 private:
  [[noreturn]] void Mismatch(std::string_view found, std::string_view hint) const;
  [[nodiscard]] Operand PrepareAny(const Cell& cell, Type type, Arena& arena) const;
  void BreakTies(std::span<const int64_t> keys, std::span<const std::string_view> exact, Type type,
                 uint8_t* orders) const;
  [[nodiscard]] std::strong_ordering CompareExact(std::string_view a, std::string_view b) const;
  [[nodiscard]] uint8_t BreakTie(std::string_view exact) const;

  Term term_;
  bool numeric_;
  bool textual_;
  uint8_t accepted_;           // The orders for which the test holds.
  std::vector<int64_t> keys_;  // Of the literals. Both lists are sorted.
  std::vector<std::string_view> exact_;
};

// A filter's term as a leaf of the tree: a call on the input, which is its first child.
[[nodiscard]] Node MakeTerm(uint32_t input, Term term);
// Null for any other node.
[[nodiscard]] std::shared_ptr<const Comparison> ComparisonOf(const Node& node);

}  // namespace tailrace::expr
