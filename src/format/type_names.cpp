#include "format/type_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "json/strings.h"
#include "model/number.h"

namespace tailrace {
namespace {

using Kind = Type::Kind;
using Variety = Type::Variety;

// Each list of names has the one that is written first. Names that are only read follow a `|`.
struct Names {
  Type type;
  std::string_view postgres;
  int oid;
  std::string_view mysql;
  int jdbc;
  std::string_view data_transfer;
};

constexpr int32_t kNoUnit = Type::kNoUnit;

// A name is read as the first type that has it.
constexpr auto kNames = std::to_array<Names>({
    {{Kind::kText},
     "text|character varying|varchar|character|bpchar|uuid|xml|citext|name",
     25,
     "longtext|text|tinytext|mediumtext|varchar|char|enum|set",
     2005,
     "utf8"},
    {{Kind::kBoolean}, "boolean|bool", 16, "boolean|bool", 16, "boolean"},
    {{Kind::kNumber, Variety::kInt16},
     "smallint|int2",
     21,
     "smallint|tinyint|year",
     5,
     "int16|int8|uint8"},
    {{Kind::kNumber, Variety::kInt32},
     "integer|int4",
     23,
     "int|integer|mediumint",
     4,
     "int32|uint16"},
    {{Kind::kNumber, Variety::kInt64}, "bigint|int8|oid", 20, "bigint", -5, "int64|uint32"},
    {{Kind::kNumber}, "numeric|decimal", 1700, "decimal|numeric|fixed|dec", 3, "double"},
    {{Kind::kNumber, Variety::kUint64},
     "numeric",
     1700,
     "bigint unsigned|serial|bit",
     -5,
     "uint64"},
    {{Kind::kNumber, Variety::kReal}, "real|float4", 700, "float", 7, "float"},
    {{Kind::kNumber, Variety::kDouble},
     "double precision|float8",
     701,
     "double|real|double precision",
     8,
     "double"},
    {{Kind::kBytes},
     "bytea",
     17,
     "longblob|blob|tinyblob|mediumblob|binary|varbinary|geometry|point|linestring|polygon|"
     "multipoint|multilinestring|multipolygon|geometrycollection|geomcollection",
     2004,
     "string"},
    {{Kind::kDate}, "date", 1082, "date", 91, "date"},
    {{Kind::kTimestamp, kNoUnit},
     "timestamp with time zone|timestamptz",
     1184,
     "datetime(6)|timestamp",
     93,
     "timestamp"},
    {{Kind::kTimestamp, Variety::kLocal, kNoUnit},
     "timestamp without time zone|timestamp",
     1114,
     "datetime(6)|datetime",
     93,
     "timestamp|datetime"},
    {{Kind::kTimeOfDay, kNoUnit}, "time without time zone|time", 1083, "time(6)|time", 92, "utf8"},
    {{Kind::kInterval, 9}, "interval", 1186, "longtext", 2005, "interval"},
    {{Kind::kJsonInText}, "json|jsonb", 114, "json", 12, "any"},
});

using List = std::string_view Names::*;

Type Find(std::string_view name, List list) {
  const std::string wanted = fmt::format("|{}|", name);
  const auto* found = std::ranges::find_if(kNames, [&](const Names& names) {
    return fmt::format("|{}|", names.*list).find(wanted) != std::string::npos;
  });
  return found == kNames.end() ? Type() : found->type;
}

const Names& NamesOf(Type type) {
  if (type.kind == Kind::kDecimal) type.kind = Kind::kNumber;
  if (type.kind == Kind::kJson) type.kind = Kind::kJsonInText;
  if (type.kind == Kind::kFloat) type = {Kind::kNumber, Variety::kReal};
  if (type.kind == Kind::kDouble) type = {Kind::kNumber, Variety::kDouble};
  const auto* found = std::ranges::find_if(kNames, [&](const Names& names) {
    return names.type.kind == type.kind && names.type.variety == type.variety;
  });
  return found == kNames.end() ? kNames.front() : *found;
}

std::string First(std::string_view list) { return json::Quote(list.substr(0, list.find('|'))); }

// A name in lower case and without what it has in brackets, and the number after a comma there.
struct BareName {
  explicit BareName(std::string_view name) {
    const size_t open = std::min(name.find('('), name.size());
    const size_t close = std::min(name.rfind(')'), name.size() - 1);
    text = name.substr(0, open);
    for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (close < open || open == name.size()) return;
    suffix = name.substr(close + 1);
    const std::string_view inside = name.substr(open, close - open);
    const size_t comma = std::min(inside.find(','), inside.size() - 1);
    const size_t digits = std::min(inside.find_first_not_of(' ', comma + 1), inside.size());
    scale = std::clamp<int64_t>(ParseInteger(inside.substr(digits)).value_or(0), 0, 1000);
  }

  [[nodiscard]] Type Scaled(Type type) const {
    if (type == Type(Kind::kNumber)) type.scale = scale;
    return type;
  }

  std::string text;
  std::string_view suffix;
  int32_t scale = 0;
};

}  // namespace

Type PostgresType(std::string_view name) {
  const bool is_array = name.ends_with("[]") || name.starts_with('_');
  if (is_array) name = name.starts_with('_') ? name.substr(1) : name.substr(0, name.size() - 2);
  const BareName bare(name);
  const std::string whole = bare.text + std::string(bare.suffix);
  Type type =
      bare.Scaled(Find(whole.starts_with("interval ") ? "interval" : whole, &Names::postgres));
  // A box has another delimiter.
  if (!is_array || whole == "box") return type;
  type.element = type.kind == Kind::kUnknown ? Kind::kText : type.kind;
  type.kind = Kind::kJson;
  return type;
}

Type MysqlType(std::string_view name) {
  const BareName bare(name);
  Type type = bare.Scaled(Find(bare.text.substr(0, bare.text.find(' ')), &Names::mysql));
  const bool is_unsigned =
      BareName(name.substr(name.rfind(')') + 1)).text.find("unsigned") != std::string::npos;
  if (is_unsigned && type.variety >= Variety::kInt16 && type.variety <= Variety::kInt64) {
    type.variety = static_cast<Variety>(static_cast<int>(type.variety) + 1);
  }
  return type;
}

bool StillFits(std::string_view name, const Projection::Output& column) {
  if (column.formula) return false;
  const BareName bare(name);
  if (bare.text == "enum" || bare.text == "set") return !column.rewritten;
  if (!column.retyped) return true;
  if (column.type.kind != Kind::kText || !bare.suffix.empty()) return false;
  if (bare.text == "uuid") return column.is_uuid;
  constexpr std::string_view kBounded = "|character varying|varchar|character|char|";
  if (kBounded.find('|' + bare.text + '|') == std::string_view::npos) return name == "text";
  const std::string_view digits = name.substr(std::min(bare.text.size() + 1, name.size()));
  return column.width > 0 &&
         column.width <= ParseInteger(digits.substr(0, digits.size() - 1)).value_or(0);
}

Type DataTransferType(std::string_view name) {
  return name == "any" ? Type(Kind::kJson) : Find(name, &Names::data_transfer);
}

std::string PostgresName(Type type) { return First(NamesOf(type).postgres); }
std::string PostgresOid(Type type) { return std::to_string(NamesOf(type).oid); }
std::string JdbcCode(Type type) { return std::to_string(NamesOf(type).jdbc); }
std::string DataTransferName(Type type) { return First(NamesOf(type).data_transfer); }

std::string MysqlName(Type type) {
  const Names& names = NamesOf(type);
  if (names.type != Type(Kind::kNumber)) return First(names.mysql);
  // MySQL's widest, since a bare `decimal` has no fraction.
  const bool fixed = type.kind == Kind::kDecimal || type.scale > 0;
  return fmt::format("\"decimal(65,{})\"", fixed ? std::clamp(type.scale, 0, 30) : 30);
}

}  // namespace tailrace
