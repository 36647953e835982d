#include "connectors/postgres/value_writer.h"

#include <algorithm>
#include <memory>

#include "base/base64.h"
#include "base/byte_texts.h"
#include "base/bytes.h"
#include "base/fail.h"
#include "connectors/postgres/lsn.h"
#include "json/strings.h"
#include "model/instant.h"
#include "model/number.h"
#include "model/postgres_array.h"
#include "model/postgres_time.h"

namespace tailrace::postgres {
namespace {

using Kind = ColumnType::Kind;

constexpr size_t kNone = std::string_view::npos;

void WriteQuoted(std::string_view plain_text, Buffer& out) {
  char* next = out.Reserve(plain_text.size() + 2);
  *next = '"';
  *std::ranges::copy(plain_text, next + 1).out = '"';
  out.Resize(out.size() + plain_text.size() + 2);
}

void WriteFloat(std::string_view text, Buffer& out) {
  if (text.empty() || !IsDigit(text.back())) {
    WriteQuoted(text, out);
    return;
  }
  out.Append(text);
  // Readers would take it for an integer, and lose the sign of a zero.
  if (text.find_first_of(".e") == kNone) out.Append(".0");
}

// As Java's BitSet: the last bit is the lowest of the first byte, and leading zeros take no room.
std::string_view BytesOfBits(std::string_view text, Arena& arena) {
  text.remove_prefix(std::min(text.find('1'), text.size()));
  const std::span<char> bytes = arena.Make<char>((text.size() + 7) / 8);
  for (size_t bit = 0; bit < text.size(); ++bit) {
    bytes[bit / 8] |= static_cast<char>((text[text.size() - 1 - bit] & 1) << (bit % 8));
  }
  return {bytes.data(), bytes.size()};
}

std::string_view AmountOfMoney(std::string_view text, Arena& arena) {
  char* const amount = arena.Allocate(text.size()).data();
  const auto is_numeric = [](char c) { return c != '$' && c != ','; };
  return {amount, std::ranges::copy_if(text, amount, is_numeric).out};
}

const InfiniteTimes& CountedInfinities(const ColumnType& type) {
  if (type.kind == Kind::kDate) return kInfiniteDays;
  return type.counts_millis() ? kInfiniteMillis : kInfiniteMicros;
}

}  // namespace

void ValueWriter::Write(const ColumnType& type, std::string_view text, Buffer& out) {
  if (type.kind > Kind::kDouble) arena_.Reset();
  if (type.is_array()) {
    WriteArray(type, text, out);
  } else {
    WriteScalar(type, text, out);
  }
}

// Connect's schema fixes an array's depth, and PostgreSQL's does not, so there it is flat.
void ValueWriter::WriteArray(const ColumnType& type, std::string_view text, Buffer& out) {
  const auto write_mark = [&](char mark) {
    if (plain() || mark == ',') out.Append({&mark, 1});
  };
  const auto write_element = [&](std::optional<std::string_view> element) {
    if (element) {
      WriteScalar(type, *element, out);
    } else {
      out.Append("null");
    }
  };
  if (!plain()) out.Append("[");
  if (!ReadArray(text, type.delimiter, element_, write_mark, write_element)) {
    Fail("PostgreSQL sent an array that is not in its usual form");
  }
  if (!plain()) out.Append("]");
}

void ValueWriter::WriteScalar(const ColumnType& type, std::string_view text, Buffer& out) {
  switch (type.kind) {
    case Kind::kBoolean:
      out.Append(text == "t" || text == "1" ? "true" : "false");
      break;
    case Kind::kInt16:
    case Kind::kInt32:
    case Kind::kInt64:
      out.Append(text);
      break;
    case Kind::kFloat:
    case Kind::kDouble:
      WriteFloat(text, out);
      break;
    case Kind::kDecimal:
      WriteDecimal(type, text, out);
      break;
    case Kind::kFreeDecimal:
      WriteDecimal(type, plain() ? text : WithoutTrailingZeros(text), out);
      break;
    case Kind::kMoney:
      WriteDecimal(type, AmountOfMoney(text, arena_), out);
      break;
    case Kind::kBytes:
      WriteBytes(DecodeHex(text.substr(std::min<size_t>(text.size(), 2)), arena_).value_or(""),
                 out);
      break;
    case Kind::kBits:
      WriteBytes(BytesOfBits(text, arena_), out);
      break;
    case Kind::kDate:
    case Kind::kTimestamp:
    case Kind::kZonedTimestamp:
      WriteInstant(type, text, out);
      break;
    case Kind::kTime:
      if (plain()) {
        WriteQuoted(text, out);
      } else {
        AppendNumber(MicrosSinceMidnight(text) / (type.counts_millis() ? 1000 : 1), out);
      }
      break;
    case Kind::kZonedTime:
      WriteQuoted(TimeInUtc(text, arena_), out);
      break;
    case Kind::kInterval:
      if (plain()) {
        WriteQuoted(text, out);
      } else {
        AppendNumber(IntervalMicros(text), out);
      }
      break;
    default:
      WriteString(text, out);
  }
}

void ValueWriter::WriteString(std::string_view text, Buffer& out) {
  if (json::NeedsEscapes(text)) {
    escaped_.clear();
    json::AppendEscaped(text, escaped_);
    text = escaped_;
  }
  WriteQuoted(text, out);
}

void ValueWriter::WriteBytes(std::string_view bytes, Buffer& out) {
  WriteQuoted(EncodeBase64(bytes, arena_), out);
}

void ValueWriter::WriteDecimal(const ColumnType& type, std::string_view text, Buffer& out) {
  if (plain()) {
    WriteQuoted(text, out);
  } else if (type.IsBeyondConnect(text)) {
    out.Append("null");
  } else if (type.kind != Kind::kFreeDecimal) {
    WriteBytes(Unscaled(text, type.scale, arena_), out);
  } else {
    const size_t point = text.find('.');
    const int32_t scale = point == kNone ? 0 : static_cast<int32_t>(text.size() - point - 1);
    out.Append(R"({"scale":)");
    AppendNumber(scale, out);
    out.Append(R"(,"value":)");
    WriteBytes(Unscaled(text, scale, arena_), out);
    out.Append("}");
  }
}

void ValueWriter::WriteInstant(const ColumnType& type, std::string_view text, Buffer& out) {
  const bool as_text = plain() || type.kind == Kind::kZonedTimestamp;
  if (text.ends_with("infinity")) {
    const InfiniteTimes& times = as_text ? kInfiniteTexts : CountedInfinities(type);
    out.Append(text.front() == '-' ? times.past : times.future);
    return;
  }
  text = Rfc3339(text, plain() ? 0 : type.scale, arena_);
  if (as_text) {
    WriteQuoted(text, out);
    return;
  }
  const std::optional<Instant> instant = Instant::Consume(text);
  if (!instant) Fail("PostgreSQL sent a time that is not in ISO style");
  if (type.kind == Kind::kDate) {
    AppendNumber(instant->seconds / Instant::kSecondsInDay, out);
  } else if (type.counts_millis()) {
    AppendNumber(instant->seconds * 1000 + instant->nanos / 1'000'000, out);
  } else {
    AppendNumber(instant->Micros(), out);
  }
}

}  // namespace tailrace::postgres
