#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "base/arena.h"
#include "expr/tree.h"
#include "model/cell.h"
#include "model/type.h"
#include "tailrace/error.h"

namespace tailrace::expr {

// Ordered so that a filter's AND is the least of its terms and its OR the greatest. A column that
// is not known then matters only where the others leave the answer open.
enum Verdict : uint8_t { kFalse, kUnknown, kTrue };

[[nodiscard]] constexpr Verdict Not(Verdict verdict) {
  return static_cast<Verdict>(kTrue - verdict);
}

// A condition in any of the languages, lowered to kernels that test a batch of rows at once.
class Predicate {
 public:
  struct Column {
    std::span<const Cell> cells;  // Empty for an input that is no loaded column.
    Type type;
    bool trusts_assumed = true;  // Else a cell that is only assumed to be unchanged is not known.
  };

  // Hears of a value that a filter's term cannot compare, by its place among the rows and its
  // input. The term then holds. With nobody to hear, it is unknown.
  using Misfit = std::function<void(uint32_t position, uint32_t input, const Error&)>;

  // Nothing, if no part of the node lowers. The result does not point into the expression.
  [[nodiscard]] static std::optional<Predicate> Lower(const Expression& expression,
                                                      const Node& node);

  // Gives the node's truth for each of `rows`, which index the cells, at the same place in `out`.
  // There is a column for each of the expression's inputs. In Python and ScEL, a row is unknown
  // unless the interpreter is sure to give the same answer, and no error.
  void Test(std::span<const Column> columns, std::span<const uint32_t> rows, std::span<Verdict> out,
            Arena& arena, const Misfit& misfit = nullptr) const;

  struct Part;

 private:
  explicit Predicate(std::shared_ptr<const Part> root) : root_(std::move(root)) {}

  std::shared_ptr<const Part> root_;
};

}  // namespace tailrace::expr
