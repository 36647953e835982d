#include "transform/cell_value.h"

#include "base/base64.h"
#include "base/fail.h"
#include "expr/json_value.h"
#include "model/number.h"
#include "model/value.h"

namespace tailrace {
namespace {

using expr::Kinds;
using expr::Value;
using Kind = Type::Kind;

constexpr size_t kLargestValue = size_t{128} << 20;
constexpr size_t kMostForChunk = size_t{1} << 30;

Value NumberOfCell(const Cell& cell, Type type, expr::Context& context) {
  const std::string_view text = ValueText(cell, type, context.arena());
  if (!cell.is_number() && !IsNumeral(text)) {
    const std::optional<double> non_finite = ParseNonFinite(text);
    return non_finite ? Value::Float(*non_finite) : Value::Text(text);
  }
  if (type.kind == Kind::kFloat || type.kind == Kind::kDouble) return Value::Float(ToDouble(text));
  return expr::FromJson(cell.is_number() ? text : AsJsonNumber(text, context.arena()), context);
}

}  // namespace

Value ValueOfCell(const Cell& cell, Type type, expr::Context& context) {
  if (cell.state == Cell::State::kNull) return cell.absent ? Value() : Value::None();
  if (type.kind == Kind::kUnknown || (type.kind == Kind::kJson && type.element == Kind::kUnknown)) {
    if (!cell.is_string()) return expr::FromJson(cell.json(), context);
    return Value::Text(StringContent(cell, context.arena()));
  }
  if (type.kind == Kind::kNumber || (type.kind >= Kind::kDecimal && type.kind <= Kind::kDouble)) {
    return NumberOfCell(cell, type, context);
  }
  const std::string_view text = ValueText(cell, type, context.arena());
  if (type.kind == Kind::kBoolean) return Value::Bool(text.front() == 't');
  if (type.kind >= Kind::kJson) return expr::FromJson(text, context);
  return Value::OfChars(type.kind == Kind::kBytes ? Value::Kind::kBytes : Value::Kind::kText, text);
}

Kinds KindsOfType(Type type) {
  Kinds kinds = expr::kTextKind;
  if (type.kind == Kind::kUnknown || type.kind >= Kind::kJson) {
    kinds |= expr::kBoolKind | expr::kNumberKinds | expr::kListKind | expr::kDictKind;
  } else if (type.kind == Kind::kBoolean) {
    kinds = expr::kBoolKind;
  } else if (type.kind == Kind::kBytes) {
    kinds = expr::kBytesKind;
  } else if (type.kind == Kind::kFloat || type.kind == Kind::kDouble) {
    kinds = expr::kFloatKind;
  } else if (type.kind == Kind::kNumber || type.kind == Kind::kDecimal) {
    const bool is_integer =
        type.variety >= Type::Variety::kInt16 && type.variety <= Type::Variety::kUint64;
    kinds = is_integer ? expr::kIntKinds : expr::kNumberKinds;
  }
  return kinds | expr::kNoneKind;
}

Cell CellOfValue(Value value, BytesAs bytes, expr::Context& context, Workspace& workspace) {
  if (value.is(Value::Kind::kBytes) && bytes == BytesAs::kBase64) {
    context.Reserve(2 * value.chars().size());
    value = Value::Text(EncodeBase64(value.chars(), context.arena()));
  }
  expr::TextBuilder text(context);
  expr::WriteJson(value, text);
  const std::string_view json = text.view();
  if (json.size() > kLargestValue) Fail("the value is longer than 128 MiB");
  if (json.size() > kMostForChunk - workspace.computed_bytes) {
    Fail("the values for one chunk of the input take more than 1 GiB. Lower limits.chunk_bytes");
  }
  workspace.computed_bytes += json.size();
  Cell cell{.state = json.front() == 'n' ? Cell::State::kNull : Cell::State::kValue};
  const bool is_plain = value.is(Value::Kind::kText) && json.size() == value.chars().size() + 2;
  cell.Replace(workspace.arena.Copy(json), json.front() == '"' && !is_plain);
  return cell;
}

Type TypeOfKinds(Kinds kinds, BytesAs bytes) {
  using enum Value::Kind;
  kinds &= expr::kAnyKind & ~expr::kNoneKind;
  const auto are = [&](Kinds allowed) { return kinds != 0 && (kinds & ~allowed) == 0; };
  if (are(expr::kBoolKind)) return {Kind::kBoolean};
  if (are(expr::kIntKinds)) return {Kind::kNumber, Type::Variety::kInt64};
  if (are(expr::kFloatKind)) return {Kind::kNumber, Type::Variety::kDouble};
  if (are(expr::kNumberKinds)) return {Kind::kNumber};
  if (are(expr::kBytesKind) && bytes == BytesAs::kBase64) return {Kind::kBytes};
  if (are(expr::KindsOf(kList, kTuple, kSet, kDict))) return {Kind::kJson};
  const bool is_text = are(expr::KindsOf(kText, kBytes, kDate, kDateTime, kTime, kTimeDelta));
  return {is_text ? Kind::kText : Kind::kUnknown};
}

Cell UnknownLike(const Cell& cell) {
  Cell unknown = NullCell();
  unknown.state = cell.state == Cell::State::kFiller ? cell.state : Cell::State::kNotSent;
  return unknown;
}

}  // namespace tailrace
