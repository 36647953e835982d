#include "model/extended_json.h"

#include <vector>

#include "json/node.h"
#include "kernels/json.h"
#include "model/instant.h"
#include "model/number.h"
#include "model/value.h"

namespace tailrace {
namespace {

// The base64 of plain binary data, in either version's form. Other subtypes keep their wrapper.
Cell FromBinary(const Cell& cell) {
  const json::Object outer(json::Node{cell.json()});
  const bool is_nested = outer["$binary"].is_object();
  const json::Object inner = is_nested ? json::Object(outer["$binary"]) : outer;
  const json::Node& base64 = inner[is_nested ? "base64" : "$binary"];
  if (inner[is_nested ? "subType" : "$type"].raw != R"("00")" || !base64.is_string()) return cell;
  Cell plain = cell;
  plain.Replace(base64.raw, base64.raw.find('\\') != std::string_view::npos);
  return plain;
}

}  // namespace

Cell FromExtendedJson(const Cell& cell, Arena& arena) {
  if (*cell.data != '{' ||
      !std::string_view(kernels::SkipBlanks(cell.data + 1), 2).starts_with("\"$")) {
    return cell;
  }
  static thread_local std::vector<kernels::JsonMember> members;
  kernels::ListMembers(cell.data, members);
  if (members.front().name == R"("$binary")") return FromBinary(cell);
  if (members.size() != 1) return cell;
  const std::string_view name = members.front().name;
  Cell plain = cell;
  plain.Replace(members.front().value, members.front().value_escaped);

  if (name == R"("$date")") {
    if (plain.is_nested() && plain.size < 64) plain = FromExtendedJson(plain, arena);
    std::optional<Instant> instant;
    if (plain.is_string()) {
      std::string_view text = StringContent(plain, arena);
      instant = Instant::Consume(text);
    } else if (const std::optional<int64_t> millis = ParseInteger(plain.json())) {
      instant = Instant::FromCount(*millis, 3);
    }
    if (!instant) return cell;
    SetString(plain, TimestampText({instant->seconds, instant->nanos}, arena), arena);
    return plain;
  }
  if (!plain.is_string()) return cell;
  if (name.starts_with(R"("$number)")) {
    const std::string_view digits = StringContent(plain, arena);
    if (IsJsonNumber(digits)) plain.Replace(digits, false);
    return plain;
  }
  return name == R"("$oid")" || name == R"("$uuid")" || name == R"("$symbol")" ? plain : cell;
}

}  // namespace tailrace
