#include "expr/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/bytes.h"
#include "base/fail.h"
#include "expr/json_value.h"
#include "kernels/predicate.h"
#include "model/instant.h"
#include "model/number.h"
#include "model/value.h"

namespace tailrace::expr {
namespace {

using kernels::kEqual;
using kernels::kGreater;
using kernels::kLess;
using Kind = Type::Kind;

constexpr uint8_t kUnordered = 8;
constexpr int64_t kNanKey = std::numeric_limits<int64_t>::max();

uint8_t Accepted(Term::Test test) {
  using enum Term::Test;
  switch (test) {
    case kLess:
      return kernels::kLess;
    case kLessOrEqual:
      return kernels::kLess | kernels::kEqual;
    case kGreater:
      return kernels::kGreater;
    case kGreaterOrEqual:
      return kernels::kGreater | kernels::kEqual;
    case kEqual:
    case kContains:
    case kIn:
      return kernels::kEqual;
    default:
      return kernels::kLess | kernels::kGreater | kUnordered;
  }
}

bool IsBinaryFloat(Type type) { return type.kind == Kind::kFloat || type.kind == Kind::kDouble; }

std::string_view KindOfValue(const Cell& cell) {
  if (cell.is_string()) return "a string";
  if (cell.is_nested()) return "an array or object";
  return cell.is_boolean() ? "a boolean" : "a number";
}

Comparison::Operand PrepareNumber(const Cell& cell, Type type, Arena& arena) {
  type.spelling = Type::Spelling::kConnect;  // The one under which any other text is an error.
  const std::string_view text = ValueText(cell, type, arena);
  if (!IsDigit(text.back())) {
    const double value = ParseNonFinite(text).value_or(0);
    if (std::isnan(value)) return {kNanKey, text};
    return {NumberKey(value), value > 0 ? "1e99999999999" : "-1e99999999999"};
  }
  return {NumberKey(type.kind == Kind::kFloat ? ToFloat(text) : PaddedToDouble(text)), text};
}

// What a term means to the interpreter: the kernels' answer for one value of no declared type.
Value TestOne(Arguments arguments, Context& context) {
  const auto& comparison = arguments[1].box<Comparison>();
  if (!arguments[0].has_value()) return Value::Bool(comparison.holds_for_null());
  if (comparison.tests_for_null()) return Value::Bool(!comparison.holds_for_null());
  TextBuilder json(context);
  WriteJson(arguments[0], json);
  Cell cell{.state = Cell::State::kValue};
  cell.Replace(json.view(), json.view().find('\\') != std::string_view::npos);
  const Comparison::Operand operand = comparison.Prepare(cell, Type(), context.arena());
  const std::span<int64_t> key = context.Allocate<int64_t>(1);
  key[0] = operand.key;
  uint8_t* const holds = context.arena().AllocatePadded<uint8_t>(1).data();
  comparison.Test(key, {&operand.exact, 1}, Type(), holds);
  return Value::Bool(*holds != 0);
}

constexpr Function kTerm = {.result = kBoolKind, .call = TestOne};

}  // namespace

Node MakeTerm(uint32_t input, Term term) {
  const auto comparison = std::make_shared<const Comparison>(std::move(term));
  Node call{.op = Node::Op::kCall, .function = &kTerm, .compiled = comparison};
  call.children.push_back({.op = Node::Op::kOptionalInput, .slot = input});
  call.children.push_back({.constant = Value::OfBox(Value::Kind::kAbsent, comparison.get())});
  return call;
}

std::shared_ptr<const Comparison> ComparisonOf(const Node& node) {
  if (node.function != &kTerm) return nullptr;
  return std::static_pointer_cast<const Comparison>(node.compiled);
}

Comparison::Comparison(Term term)
    : term_(std::move(term)),
      numeric_(term_.kind() == Literal::Kind::kInteger || term_.kind() == Literal::Kind::kFraction),
      textual_(term_.kind() == Literal::Kind::kString),
      accepted_(Accepted(term_.test)) {
  for (const Literal& literal : term_.literals) {
    exact_.emplace_back(literal.text);
    if (numeric_) {
      keys_.push_back(NumberKey(ToDouble(literal.text)));
    } else if (literal.kind == Literal::Kind::kString) {
      keys_.push_back(StringKey(Buffer(literal.text).view()));
    } else {
      keys_.push_back(literal.value);
    }
  }
  std::ranges::sort(keys_);
  std::ranges::sort(exact_, [&](auto a, auto b) { return CompareExact(a, b) < 0; });
}

void Comparison::Mismatch(std::string_view found, std::string_view hint) const {
  std::string_view literal = "a number";
  if (term_.kind() == Literal::Kind::kString) literal = "a string";
  if (term_.kind() == Literal::Kind::kTime) literal = "a time";
  if (term_.kind() == Literal::Kind::kBoolean) literal = "a boolean";
  Fail<TypeMismatch>(
      "{}, but the filter compares it with {}. Correct the literal, declare the column's real type "
      "in source.tables ({}), or set on_type_mismatch: skip to let such rows through",
      found, literal, hint.empty() ? "under types" : hint);
}

void Comparison::Check(Type type) const {
  if (type.kind == Kind::kUnknown || tests_for_null()) return;
  const auto is_one_of = [&](std::initializer_list<Kind> kinds) {
    return std::ranges::find(kinds, type.kind) != kinds.end();
  };
  bool fits = is_one_of({Kind::kNumber, Kind::kDecimal, Kind::kFloat, Kind::kDouble});
  if (term_.kind() == Literal::Kind::kBoolean) fits = type.kind == Kind::kBoolean;
  if (term_.kind() == Literal::Kind::kTime) fits = is_one_of({Kind::kDate, Kind::kTimestamp});
  if (term_.kind() == Literal::Kind::kString) {
    fits = is_one_of({Kind::kText, Kind::kBytes, Kind::kTimeOfDay, Kind::kInterval, Kind::kJson,
                      Kind::kJsonInText});
  }
  if (!fits) Mismatch("its type is " + type.Describe(), "");
}

Comparison::Operand Comparison::PrepareAny(const Cell& cell, Type type, Arena& arena) const {
  const bool untyped = type.kind == Kind::kUnknown;
  const auto require = [&](bool fits, std::string_view hint) {
    if (!fits) [[unlikely]] {
      Mismatch(fmt::format("the value is {}", KindOfValue(cell)), hint);
    }
  };
  if (numeric_) {
    require(!untyped || cell.is_number(), "under types, as decimal or decimal(p,s)");
    return PrepareNumber(cell, type, arena);
  }
  if (textual_) {
    const bool as_written = untyped || type.kind == Kind::kJson || type.kind == Kind::kJsonInText;
    require(!as_written || cell.is_string(), "");
    const std::string_view text = ValueText(cell, as_written ? Type() : type, arena);
    return {StringKey(text), text};
  }
  if (term_.kind() == Literal::Kind::kBoolean) {
    require(!untyped || cell.is_boolean(), "");
    return {ValueText(cell, type, arena).front() == 't' ? 1 : 0, {}};
  }
  if (!untyped) return {ValueMicros(cell, type, arena), {}};
  std::string_view text = cell.is_string() ? StringContent(cell, arena) : std::string_view();
  const std::optional<Instant> instant = Instant::Consume(text);
  require(instant && text.empty(), "under types, as date or timestamp(us)");
  return {instant.value_or(Instant()).Micros(), {}};
}

std::strong_ordering Comparison::CompareExact(std::string_view a, std::string_view b) const {
  return numeric_ ? CompareNumerals(a, b) : a <=> b;
}

uint8_t Comparison::BreakTie(std::string_view exact) const {
  if (exact_.size() > 1) {
    const auto less = [&](auto a, auto b) { return CompareExact(a, b) < 0; };
    return std::ranges::binary_search(exact_, exact, less) ? kEqual : kLess;
  }
  const std::strong_ordering order = CompareExact(exact, exact_.front());
  if (order == 0) return kEqual;
  return order < 0 ? kLess : kGreater;
}

void Comparison::BreakTies(std::span<const int64_t> keys, std::span<const std::string_view> exact,
                           Type type, uint8_t* orders) const {
  if (numeric_) {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] == kNanKey) orders[i] = kUnordered;
      if (orders[i] == kEqual && !IsBinaryFloat(type)) orders[i] = BreakTie(exact[i]);
    }
  } else if (textual_) {
    for (size_t i = 0; i < keys.size(); ++i) {
      // One test, since neither half can be predicted and together they are rare.
      if ((orders[i] << 8 | (keys[i] & 0xff)) == (kEqual << 8 | kLongString)) {
        orders[i] = BreakTie(exact[i]);
      }
    }
  }
}

void Comparison::Test(std::span<const int64_t> keys, std::span<const std::string_view> exact,
                      Type type, uint8_t* holds) const {
  if (term_.test == Term::Test::kContains || term_.test == Term::Test::kLacks) {
    kernels::FindSubstring(exact, exact_.front(), holds);
  } else {
    if (keys_.size() > 1) {
      kernels::FindKeys(keys, keys_, holds);
    } else {
      kernels::CompareKeys(keys, keys_.front(), holds);
    }
    BreakTies(keys, exact, type, holds);
  }
  for (size_t i = 0; i < keys.size(); ++i) holds[i] &= accepted_;
}

}  // namespace tailrace::expr
