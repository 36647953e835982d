#include "connectors/postgres/value_writer.h"

#include <openssl/bn.h>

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

// Fills `bytes` with a number's digits as a big-endian integer.
void StoreMagnitude(std::string_view digits, std::span<uint8_t> bytes) {
  if (digits.size() < 20) {
    auto magnitude = LeadingNumber<uint64_t>(digits);
    for (size_t i = bytes.size(); i-- > 0; magnitude >>= 8) bytes[i] = magnitude;
    return;
  }
  BIGNUM* parsed = nullptr;
  if (BN_dec2bn(&parsed, std::string(digits).c_str()) == 0) throw std::bad_alloc();
  const std::unique_ptr<BIGNUM, decltype(&BN_free)> number(parsed, BN_free);
  BN_bn2binpad(number.get(), bytes.data(), static_cast<int>(bytes.size()));
}

// The number times ten to the `scale`, in the fewest bytes of two's complement.
std::string_view Unscaled(std::string_view number, int32_t scale, Arena& arena) {
  const size_t point = std::min(number.find('.'), number.size());
  const bool negative = number.starts_with('-');
  const auto count = std::max<int64_t>(static_cast<int64_t>(point) - (negative ? 1 : 0) + scale, 0);
  char* const digits = arena.Allocate(number.size() + count).data();
  std::fill_n(std::ranges::copy_if(number, digits, IsDigit).out, count, '0');

  std::span<uint8_t> bytes = arena.Allocate<uint8_t>(count / 2 + 2);
  StoreMagnitude({digits, static_cast<size_t>(count)}, bytes);
  unsigned carry = 1;
  for (size_t i = bytes.size(); negative && i-- > 0; carry >>= 8) {
    carry += static_cast<uint8_t>(~bytes[i]);
    bytes[i] = carry;
  }
  while (bytes.size() > 1 && bytes[0] == (bytes[1] < 0x80 ? 0 : 0xff)) bytes = bytes.subspan(1);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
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
