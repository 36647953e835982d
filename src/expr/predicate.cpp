#include "expr/predicate.h"

#include <algorithm>

#include "expr/lowering.h"

namespace tailrace::expr {
namespace {

using Column = Predicate::Column;
using Part = Predicate::Part;

bool IsUsable(const Cell& cell, const Column& column) {
  return cell.known() && (cell.origin != Cell::Origin::kAssumed || column.trusts_assumed);
}

// A value that is not written as its type's usually are must be converted, which may fail.
Shape ShapeOf(const Cell& cell, Type type) {
  using enum Type::Kind;
  const auto if_typed = [&](bool fits, Shape shape) {
    return type.kind == kUnknown || fits ? shape : Shape::kOther;
  };
  if (cell.state == Cell::State::kNull) return cell.absent ? Shape::kAbsent : Shape::kNull;
  if (cell.is_number()) {
    if (!IsPlainNumber(cell.json())) return Shape::kOther;
    return if_typed(type.kind == kNumber || type.kind == kDecimal, Shape::kNumber);
  }
  if (cell.size > kLongestPlain && (!cell.is_string() || cell.escaped)) return Shape::kOther;
  if (cell.is_string()) return if_typed(type.kind == kText, Shape::kText);
  if (cell.is_nested()) {
    // Extended JSON writes scalars as objects.
    return type.spelling == Type::Spelling::kMongodb ? Shape::kOther
                                                     : if_typed(false, Shape::kNested);
  }
  return if_typed(type.kind == kBoolean, *cell.data == 't' ? Shape::kTrue : Shape::kFalse);
}

template <class Combine>
void Merge(std::span<Verdict> into, const Verdict* next, Combine combine) {
  for (Verdict& verdict : into) verdict = combine(verdict, *next++);
}

// Every part is tested on every row: a kernel is quicker than finding the rows that need it.
class Evaluation {
 public:
  Evaluation(std::span<const Column> columns, std::span<const uint32_t> rows, Arena& arena,
             const Predicate::Misfit& misfit)
      : columns_(columns),
        rows_(rows),
        arena_(arena),
        misfit_(misfit),
        shapes_(arena.Allocate<Shape>(rows.size())),
        positions_(arena.Allocate<uint32_t>(rows.size())),
        keys_(arena.Allocate<int64_t>(rows.size())),
        exact_(arena.Allocate<std::string_view>(rows.size())),
        holds_(arena.AllocatePadded<uint8_t>(rows.size())) {}

  void Test(const Part& part, std::span<Verdict> out) {
    if (part.op == Part::Op::kAnd || part.op == Part::Op::kOr) {
      Join(part, out);
    } else if (part.op == Part::Op::kNot) {
      Test(part.children.front(), out);
      for (Verdict& verdict : out) verdict = Not(verdict);
    } else if (part.op == Part::Op::kFixed) {
      std::ranges::fill(out, part.fixed);
    } else if (columns_[part.input].cells.empty()) {
      std::ranges::fill(out, kUnknown);
    } else if (part.op == Part::Op::kTerm) {
      TestTerm(*part.term, part.input, out.data());
    } else {
      TestByShape(part, out.data());
    }
  }

 private:
  void Join(const Part& part, std::span<Verdict> out) {
    Test(part.children.front(), out);
    if (part.children.size() == 1) return;
    const std::span<Verdict> next = arena_.Allocate<Verdict>(out.size());
    const Verdict open = part.op == Part::Op::kAnd ? kTrue : kFalse;
    for (const Part& child : std::span(part.children).subspan(1)) {
      Test(child, next);
      if (part.in_order) {
        Merge(out, next.data(), [open](Verdict a, Verdict b) { return a == open ? b : a; });
      } else if (open == kTrue) {
        Merge(out, next.data(), [](Verdict a, Verdict b) { return std::min(a, b); });
      } else {
        Merge(out, next.data(), [](Verdict a, Verdict b) { return std::max(a, b); });
      }
    }
  }

  void TestTerm(const Comparison& comparison, uint32_t input, Verdict* out) {
    const Column column = columns_[input];
    const std::span<const uint32_t> rows = rows_;
    const bool compares = !comparison.tests_for_null();
    size_t values = 0;
    for (uint32_t i = 0; i < rows.size(); ++i) {
      const Cell& cell = column.cells[rows[i]];
      if (!IsUsable(cell, column)) [[unlikely]] {
        out[i] = kUnknown;
      } else if (cell.state == Cell::State::kValue && compares) [[likely]] {
        try {
          Gather(values, i, comparison.Prepare(cell, column.type, arena_));
          ++values;
        } catch (const Error& error) {
          out[i] = misfit_ ? kTrue : kUnknown;
          if (misfit_) misfit_(i, input, error);
        }
      } else {
        out[i] = (cell.state == Cell::State::kNull) == comparison.holds_for_null() ? kTrue : kFalse;
      }
    }
    CompareGathered(comparison, column.type, values, out);
  }

  void TestByShape(const Part& part, Verdict* out) {
    const Column column = columns_[part.input];
    const auto shape_of = [&](const Cell& cell) {
      return IsUsable(cell, column) ? ShapeOf(cell, column.type) : Shape::kOther;
    };
    const std::span<Shape> shapes = shapes_;
    for (size_t i = 0; i < shapes.size(); ++i) {
      shapes[i] = shape_of(column.cells[rows_[i]]);
      out[i] = part.verdicts[static_cast<size_t>(shapes[i])];
    }
    for (const auto& [shape, comparison] : part.comparisons) {
      size_t values = 0;
      for (uint32_t i = 0; i < shapes.size(); ++i) {
        if (shapes[i] != shape) continue;
        Gather(values++, i, comparison->Prepare(column.cells[rows_[i]], Type(), arena_));
      }
      CompareGathered(*comparison, Type(), values, out);
    }
  }

  void Gather(size_t index, uint32_t position, Comparison::Operand operand) {
    keys_[index] = operand.key;
    exact_[index] = {operand.exact.data(), operand.exact.size()};
    positions_[index] = position;
  }

  void CompareGathered(const Comparison& comparison, Type type, size_t count, Verdict* out) {
    if (count == 0) return;
    comparison.Test(keys_.first(count), exact_.first(count), type, holds_.data());
    const uint8_t* holds = holds_.data();
    for (const uint32_t i : positions_.first(count)) out[i] = *holds++ != 0 ? kTrue : kFalse;
  }

  std::span<const Column> columns_;
  std::span<const uint32_t> rows_;
  Arena& arena_;
  const Predicate::Misfit& misfit_;
  std::span<Shape> shapes_;
  // For the rows whose values a kernel compares.
  std::span<uint32_t> positions_;
  std::span<int64_t> keys_;
  std::span<std::string_view> exact_;
  std::span<uint8_t> holds_;
};

}  // namespace

void Predicate::Test(std::span<const Column> columns, std::span<const uint32_t> rows,
                     std::span<Verdict> out, Arena& arena, const Misfit& misfit) const {
  Evaluation(columns, rows, arena, misfit).Test(*root_, out.first(rows.size()));
}

}  // namespace tailrace::expr
