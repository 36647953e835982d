#include "connectors/postgres/column_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "format/placeholder.h"
#include "json/strings.h"

namespace tailrace::postgres {
namespace {

using Kind = ColumnType::Kind;
using Meant = Type::Kind;
using Variety = Type::Variety;

struct KindFacts {
  Kind kind;
  std::string_view physical;
  std::string_view logical;
  Type meaning;
  std::string_view zero;
};

constexpr std::string_view kDecimalName = "org.apache.kafka.connect.data.Decimal";
constexpr std::string_view kEpoch = "1970-01-01 00:00:00";

constexpr auto kKinds = std::to_array<KindFacts>({
    {Kind::kText, "string", "", {Meant::kText}, ""},
    {Kind::kBoolean, "boolean", "", {Meant::kBoolean}, "f"},
    {Kind::kInt16, "int16", "", {Meant::kNumber, Variety::kInt16}, "0"},
    {Kind::kInt32, "int32", "", {Meant::kNumber, Variety::kInt32}, "0"},
    {Kind::kInt64, "int64", "", {Meant::kNumber, Variety::kInt64}, "0"},
    {Kind::kFloat, "float", "", {Meant::kFloat}, "0"},
    {Kind::kDouble, "double", "", {Meant::kDouble}, "0"},
    {Kind::kDecimal, "bytes", kDecimalName, {Meant::kNumber}, "0"},
    {Kind::kFreeDecimal, "struct", "io.debezium.data.VariableScaleDecimal", {Meant::kNumber}, "0"},
    {Kind::kMoney, "bytes", kDecimalName, {Meant::kNumber}, "$0.00"},
    {Kind::kBytes, "bytes", "", {Meant::kBytes}, "\\x"},
    {Kind::kBits, "bytes", "io.debezium.data.Bits", {Meant::kBytes}, ""},
    {Kind::kUuid,
     "string",
     "io.debezium.data.Uuid",
     {Meant::kText},
     "00000000-0000-0000-0000-000000000000"},
    {Kind::kJson, "string", "io.debezium.data.Json", {Meant::kJson}, "{}"},
    {Kind::kXml, "string", "io.debezium.data.Xml", {Meant::kText}, ""},
    {Kind::kEnum, "string", "io.debezium.data.Enum", {Meant::kText}, ""},
    {Kind::kDate, "int32", "io.debezium.time.Date", {Meant::kDate}, "1970-01-01"},
    {Kind::kTime,
     "int64",
     "io.debezium.time.MicroTime",
     {Meant::kTimeOfDay, Type::kNoUnit},
     "00:00:00"},
    {Kind::kZonedTime, "string", "io.debezium.time.ZonedTime", {Meant::kText}, "00:00:00+00"},
    {Kind::kTimestamp,
     "int64",
     "io.debezium.time.MicroTimestamp",
     {Meant::kTimestamp, Variety::kLocal, Type::kNoUnit},
     kEpoch},
    {Kind::kZonedTimestamp,
     "string",
     "io.debezium.time.ZonedTimestamp",
     {Meant::kTimestamp, Type::kNoUnit},
     kEpoch},
    {Kind::kInterval, "int64", "io.debezium.time.MicroDuration", {Meant::kInterval, 6}, "PT0S"},
});

KindFacts FactsOf(const ColumnType& type) {
  KindFacts facts = *std::ranges::find(kKinds, type.kind, &KindFacts::kind);
  if (type.kind == Kind::kTime && type.counts_millis()) {
    facts.physical = "int32";
    facts.logical = "io.debezium.time.Time";
  } else if (type.kind == Kind::kTimestamp && type.counts_millis()) {
    facts.logical = "io.debezium.time.Timestamp";
  }
  return facts;
}

struct BuiltIn {
  Oid oid;
  Kind kind;
};

// These numbers are the same on every server.
constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {16, Kind::kBoolean},    {17, Kind::kBytes},       {20, Kind::kInt64},
    {21, Kind::kInt16},      {23, Kind::kInt32},       {25, Kind::kText},
    {26, Kind::kInt64},      {114, Kind::kJson},       {142, Kind::kXml},
    {700, Kind::kFloat},     {701, Kind::kDouble},     {790, Kind::kMoney},
    {1042, Kind::kText},     {1043, Kind::kText},      {1082, Kind::kDate},
    {1083, Kind::kTime},     {1114, Kind::kTimestamp}, {1184, Kind::kZonedTimestamp},
    {1186, Kind::kInterval}, {1266, Kind::kZonedTime}, {1560, Kind::kBits},
    {1562, Kind::kBits},     {1700, Kind::kDecimal},   {2950, Kind::kUuid},
    {3802, Kind::kJson},
});

ColumnType Numeric(int32_t modifier) {
  constexpr int32_t kHeader = 4;
  if (modifier < kHeader) return {Kind::kFreeDecimal};
  // The precision is the upper half, and the scale 11 signed bits.
  const int32_t packed = modifier - kHeader;
  return {Kind::kDecimal, ((packed & 0x7ff) ^ 0x400) - 0x400, packed >> 16};
}

std::string Parameters(const ColumnType& type) {
  switch (type.kind) {
    case Kind::kDecimal:
      return fmt::format(R"(,"parameters":{{"scale":"{}","connect.decimal.precision":"{}"}})",
                         type.scale, type.length);
    case Kind::kMoney:
      return fmt::format(R"(,"parameters":{{"scale":"{}"}})", type.scale);
    case Kind::kFreeDecimal:
      return R"(,"doc":"Variable scaled decimal")";
    case Kind::kBits:
      return fmt::format(R"(,"parameters":{{"length":"{}"}})", type.length);
    case Kind::kEnum:
      return fmt::format(R"(,"parameters":{{"allowed":{}}})", json::Quote(type.labels));
    default:
      return "";
  }
}

std::string ScalarSchema(const ColumnType& type, bool optional) {
  const KindFacts facts = FactsOf(type);
  std::string schema = fmt::format(R"("type":"{}",)", facts.physical);
  if (type.kind == Kind::kFreeDecimal) {
    schema += R"("fields":[{"type":"int32","optional":false,"field":"scale"},)"
              R"({"type":"bytes","optional":false,"field":"value"}],)";
  }
  schema += fmt::format(R"("optional":{})", optional);
  if (!facts.logical.empty()) schema += fmt::format(R"(,"name":"{}","version":1)", facts.logical);
  return schema + Parameters(type);
}

}  // namespace

std::optional<ColumnType> ColumnType::OfBuiltIn(Oid type, int32_t modifier) {
  const auto* found = std::ranges::find(kBuiltIns, type, &BuiltIn::oid);
  if (found == kBuiltIns.end()) return std::nullopt;
  switch (found->kind) {
    case Kind::kDecimal:
      return Numeric(modifier);
    case Kind::kMoney:
      return ColumnType{Kind::kMoney, 2};
    case Kind::kBits:
      if (modifier == 1) return ColumnType{Kind::kBoolean};
      return ColumnType{Kind::kBits, 0,
                        modifier < 0 ? std::numeric_limits<int32_t>::max() : modifier};
    case Kind::kTime:
    case Kind::kTimestamp:
    case Kind::kZonedTimestamp:
      return ColumnType{found->kind, modifier < 0 ? 6 : modifier};
    default:
      return ColumnType{found->kind};
  }
}

std::string ColumnType::ConnectSchema(bool optional) const {
  if (!is_array()) return ScalarSchema(*this, optional);
  return fmt::format(R"("type":"array","items":{{{}}},"optional":{})", ScalarSchema(*this, true),
                     optional);
}

Type ColumnType::Meaning() const {
  if (is_array()) return {Meant::kJson};
  Type meaning = FactsOf(*this).meaning;
  if (meaning.kind == Meant::kNumber) meaning.scale = std::max(scale, 0);
  return meaning;
}

std::string_view ColumnType::Zero() const { return is_array() ? "{}" : FactsOf(*this).zero; }

std::string ColumnType::Placeholder(Dialect dialect) const {
  using Form = tailrace::Placeholder::Form;
  static const tailrace::Placeholder kForms(tailrace::Placeholder::kDefaultText);
  const KindFacts facts = FactsOf(*this);
  const bool connect = dialect == Dialect::kConnect;
  if (connect && (kind == Kind::kFreeDecimal || kind == Kind::kBoolean)) return "";
  const bool bytes = connect ? facts.physical == "bytes" : facts.meaning.kind == Meant::kBytes;
  if (bytes) return kForms.form(is_array() ? Form::kBytesList : Form::kBytes);
  if (!is_array()) return kForms.form(Form::kText);
  if (kind == Kind::kUuid) return kForms.form(Form::kUuids);
  const bool numbers =
      connect ? facts.physical != "string" : kind >= Kind::kInt16 && kind <= Kind::kDouble;
  return kForms.form(numbers ? Form::kNumbers : Form::kTexts);
}

bool ColumnType::IsBeyondConnect(std::string_view text) const {
  return (kind == Kind::kDecimal || kind == Kind::kFreeDecimal) &&
         (text == "NaN" || text.ends_with("Infinity"));
}

}  // namespace tailrace::postgres
