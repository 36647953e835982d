#include "connectors/postgres/table_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/base64.h"
#include "base/byte_texts.h"
#include "base/bytes.h"
#include "connectors/postgres/lsn.h"
#include "json/strings.h"
#include "table/sql_name.h"
#include "table/stored_name.h"

namespace tailrace::postgres {
namespace {

using table::Value;
using table::ValueType;
using enum ValueType;

using NamedType = std::pair<std::string_view, ValueType>;

constexpr auto kTypes = std::to_array<NamedType>({
    {"text", kText},
    {"text", kNull},
    {"boolean", kBoolean},
    {"smallint", kInt16},
    {"integer", kInt32},
    {"bigint", kInt64},
    {"real", kFloat},
    {"double precision", kDouble},
    {"numeric", kDecimal},
    {"numeric", kNumber},
    {"date", kDate},
    {"timestamp without time zone", kDateTime},
    {"timestamp with time zone", kTimestamp},
    {"time without time zone", kTime},
    {"interval", kInterval},
    {"bytea", kBytes},
    {"jsonb", kJson},
    {"json", kJson},
});

bool HasOnlyMicros(std::string_view time) {
  const size_t point = time.rfind('.');
  if (point == std::string_view::npos) return true;
  const std::string_view fraction = time.substr(point + 1);
  return std::ranges::find_if_not(fraction, IsDigit) - fraction.begin() <= 6;
}

bool FitsNumeric(std::string_view number) {
  constexpr int64_t kMostPlaces = 16'383;
  const size_t e =
      std::ranges::find_if(number, [](char c) { return (c | 0x20) == 'e'; }) - number.begin();
  std::string_view exponent = number.substr(std::min(e + 1, number.size()));
  if (exponent.starts_with('+') || exponent.starts_with('-')) exponent.remove_prefix(1);
  return exponent.size() < 6 &&
         static_cast<int64_t>(e) + (exponent.empty() ? 0 : LeadingNumber<int64_t>(exponent)) <=
             kMostPlaces;
}

// Nearly all have a year from 1 to 9999, which the server reads as it is.
bool HasUsualYear(std::string_view time) {
  return time.size() < 5 || (time[4] == '-' && !time.starts_with("0000")) || time.ends_with("nity");
}

}  // namespace

std::string_view DeclaredType(ValueType type) {
  return std::ranges::find(kTypes, type, &NamedType::second)->first;
}

ValueType TypeOfDeclared(std::string_view declared) {
  const auto* found = std::ranges::find(kTypes, declared, &NamedType::first);
  return found == kTypes.end() ? kText : found->second;
}

bool FitsOwnType(const Value& value) {
  const std::string_view text = value.text;
  switch (value.type) {
    case kNumber:
    case kDecimal:
      return FitsNumeric(text);
    case kDate:
    case kDateTime:
    case kTimestamp: {
      if (HasUsualYear(text)) return HasOnlyMicros(text);
      const auto year = LeadingNumber<int64_t>(text);
      return year >= -4712 && year <= (value.type == kDate ? 5'874'897 : 294'276) &&
             HasOnlyMicros(text);
    }
    case kTime:
      return text[2] == ':' && text[0] != '-' && text <= "24:00:00" && HasOnlyMicros(text);
    case kInterval:
      return HasOnlyMicros(text);
    case kJson: {
      const bool has_codes = text.find("\\u") != std::string_view::npos;
      return !has_codes || table::IsPlainText(json::Unescape(text));
    }
    default:
      return true;
  }
}

std::string TextSql(const table::Column& column) {
  const std::string name = table::SqlName(column.name);
  if (column.type == kBytes)
    return fmt::format("translate(encode({}, 'base64'), chr(10), '')", name);
  if (column.type != kDateTime && column.type != kTimestamp) return name + "::text";
  return fmt::format("replace(to_json({}::timestamptz) #>> '{{}}', '+00:00', 'Z')", name);
}

std::string_view InputWriter::InputText(const Value& value, ValueType column) {
  const std::string_view text = value.text;
  if (column == kBytes) {
    arena_.Rewind();
    const std::string_view bytes =
        value.type == kBytes ? DecodeBase64(text, arena_).value_or(text) : text;
    return arena_.Copy(fmt::format("\\x{}", EncodeHex(bytes, arena_)));
  }
  if (!table::HasDate(column) || !table::HasDate(value.type) || HasUsualYear(text)) return text;
  const auto year = LeadingNumber<int64_t>(text);
  if (year > 0) return text;
  arena_.Rewind();
  return arena_.Copy(fmt::format("{:04}{} BC", 1 - year, text.substr(text.find('-', 1))));
}

void InputWriter::AddField(const Value& value, ValueType column, char end, Buffer& out) {
  const std::string_view text = value.has_text() ? InputText(value, column) : "";
  char* const first = out.Reserve(2 * text.size() + 3);
  char* next = value.has_text() ? first : std::ranges::copy(std::string_view("\\N"), first).out;
  for (const char c : text) {
    if (c == '\\' || (c >= '\t' && c <= '\r')) [[unlikely]] {
      *next++ = '\\';
      *next++ = c == '\\' ? c : "tnvfr"[c - '\t'];
    } else {
      *next++ = c;
    }
  }
  *next++ = end;
  out.Resize(out.size() + (next - first));
}

void InputWriter::AddElement(const Value& value, ValueType column, std::string& array) {
  array += array.empty() ? '{' : ',';
  if (!value.has_text()) {
    array += "NULL";
    return;
  }
  array += '"';
  for (const char c : InputText(value, column)) {
    if (c == '"' || c == '\\') array += '\\';
    array += c;
  }
  array += '"';
}

}  // namespace tailrace::postgres
