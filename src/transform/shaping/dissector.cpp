#include "transform/shaping/dissector.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/bytes.h"
#include "base/fail.h"
#include "json/strings.h"
#include "kernels/json.h"
#include "model/value.h"

namespace tailrace::shaping {
namespace {

using kernels::SkipBlanks;
using Fate = Outline::Fate;

constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;

// These set the top bit of the first byte that fits, and of none before it.
uint64_t WhereBelow(uint64_t word, uint8_t bound) {
  return (word - kEachByte * bound) & ~word & (kEachByte * 0x80);
}
uint64_t WhereIs(uint64_t word, char byte) { return WhereBelow(word ^ (kEachByte * byte), 1); }

// The text is valid, so only ends need to be found.
inline const char* EndOfString(const char* at, bool& escaped) {
  for (++at;;) {
    const uint64_t word = LoadWord(at);
    const uint64_t stops = WhereIs(word, '"') | WhereIs(word, '\\');
    at += std::countr_zero(stops) / 8;
    if (stops == 0) continue;
    if (*at == '"') return at + 1;
    escaped = true;
    at += 2;
  }
}

// Of a number or a word inside an object or an array.
inline const char* EndOfBare(const char* at) {
  for (;;) {
    const uint64_t word = LoadWord(at);
    const uint64_t stops =
        WhereIs(word, ',') | WhereIs(word | (kEachByte * 0x20), '}') | WhereBelow(word, ' ' + 1);
    at += std::countr_zero(stops) / 8;
    if (stops != 0) return at;
  }
}

inline const char* AfterBlanks(const char* at) { return *at > ' ' ? at : SkipBlanks(at); }

bool IsNested(const char* at) { return (*at | 0x20) == '{'; }

// Interleaved tables make batches small, so these outlive them.
template <typename T>
T& ThreadsOwn() {
  static thread_local T own;
  return own;
}

}  // namespace

Dissector::Dissector(Reach reach, Arena& arena)
    : reach_(reach),
      arena_(arena),
      names_(ThreadsOwn<Buffer>()),
      values_(ThreadsOwn<std::vector<Cell>>()) {
  // A rare huge row must not keep its memory for the rest of the run.
  constexpr size_t kLargestKept = size_t{1} << 20;
  if (names_.capacity() > kLargestKept) names_ = {};
}

Dissector::Entry Dissector::Entry::Read(std::string_view entry) {
  uint32_t number = 0;
  std::memcpy(&number, entry.data(), sizeof(number));
  return {number, entry.substr(sizeof(number))};
}

bool Dissector::IsWrapper(const char* object) const {
  return has_wrappers_ && *object == '{' && std::memcmp(SkipBlanks(object + 1), "\"$", 2) == 0;
}

bool Dissector::Opens(const char* at, const Outline& outline, size_t level) const {
  if (level == reach_.depth || outline.fate == Fate::kKept) return false;
  if (*at == '{') return !IsWrapper(at);
  if (*at != '[') return *at == 'n' && outline.fate == Fate::kOpened;
  if (reach_.as_text || outline.Element().fate == Fate::kKept) return false;
  // An array of scalars stays whole.
  for (at = SkipBlanks(at + 1); *at != ']'; at = SkipBlanks(at + (*at == ',' ? 1 : 0))) {
    if (IsNested(at) && !IsWrapper(at)) return true;
    bool escaped = false;
    if (IsNested(at)) {
      at = kernels::ScanJson(at).end;
    } else {
      at = *at == '"' ? EndOfString(at, escaped) : EndOfBare(at);
    }
    at = AfterBlanks(at);
  }
  return false;
}

bool Dissector::Opens(const char* json, const Outline& outline, Type type) {
  has_wrappers_ = type.spelling == Type::Spelling::kMongodb;
  return Opens(json, outline, 0);
}

inline void Dissector::Replace(const char* begin, const char* end, char with) {
  constexpr size_t kUsual = 32;
  const size_t size = begin - copied_;
  char* const out = names_.Reserve(size + 1);
  std::memcpy(out, copied_, kUsual);
  if (size > kUsual) std::memcpy(out, copied_, size);
  out[size] = with;
  names_.Resize(names_.size() + size + 1);
  copied_ = end;
}

inline void Dissector::Keep(const char* begin, const char* end, bool escaped) {
  const char inner = *begin == '"' ? begin[1] : *begin;
  const bool is_document = (inner | 0x20) == '{' || inner == ' ' || inner == '\\';
  Replace(begin, end, is_document ? kDocument : kScalar);
  values_.emplace_back() = {begin, static_cast<uint32_t>(end - begin),
                            *begin == 'n' ? Cell::State::kNull : Cell::State::kValue, origin_,
                            escaped};
}

[[gnu::always_inline]] inline const char* Dissector::Value(const char* at, const Outline& outline,
                                                           size_t level) {
  if (IsNested(at) || outline.fate == Fate::kOpened) {
    if (Opens(at, outline, level)) return Children(at, outline, level);
    const char* end = kernels::ScanJson(at).end;
    KeepAny(at, end);
    return end;
  }
  bool escaped = false;
  const char* end = *at == '"' ? EndOfString(at, escaped) : EndOfBare(at);
  Keep(at, end, escaped);
  return end;
}

void Dissector::KeepAny(const char* begin, const char* end) {
  Keep(begin, end, *begin == '"' && std::find(begin, end, '\\') != end);
}

const char* Dissector::Children(const char* at, const Outline& outline, size_t level) {
  if (*at == 'n') {
    Replace(at, at, '{');
    Replace(at, at + 4, '}');
    return at + 4;
  }
  const bool is_object = *at == '{';
  const bool is_outlined = is_object && !outline.says_nothing();
  const Outline* inner = is_object ? &outline.Member({}) : &outline.Element();
  for (at = AfterBlanks(at + 1); (*at | 0x20) != '}';) {
    if (is_object) {
      bool escaped = false;
      const char* end = EndOfString(at, escaped);
      if (is_outlined) {
        const std::string_view name(at + 1, end - 1);
        inner = escaped ? &outline.Member(json::Unescape(name)) : &outline.Member(name);
      }
      at = AfterBlanks(AfterBlanks(end) + 1);
    }
    at = AfterBlanks(Value(at, *inner, level + 1));
    if (*at == ',') at = AfterBlanks(at + 1);
    if (values_.size() > kMostValues) Fail("it would make more than {} columns", kMostValues);
  }
  return at + 1;
}

const char* Dissector::Add(uint32_t number, std::string_view json, const Outline& outline,
                           Type type, Cell::Origin origin) {
  has_wrappers_ = type.spelling == Type::Spelling::kMongodb;
  // What the row has left out as unchanged is as good as its own.
  origin_ = origin == Cell::Origin::kAssumed ? origin : Cell::Origin::kOwnRow;
  copied_ = json.data();
  const char* end = json.end();
  // As AppendName would write it, but its size is not known yet.
  std::array<uint32_t, 2> head = {0, number};
  const size_t start = names_.size();
  std::ignore = names_.Reserve(sizeof(head));
  names_.Resize(start + sizeof(head));
  try {
    if (Opens(json.data(), outline, 0)) {
      end = Children(json.data(), outline, 0);
    } else {
      KeepAny(json.data(), end);
    }
  } catch (const Error&) {
    names_.Resize(0);
    values_.clear();
    throw;
  }
  names_.Append({copied_, end});
  head.front() = static_cast<uint32_t>(names_.size() - start - sizeof(uint32_t));
  std::memcpy(names_.Reserve(0) - (names_.size() - start), head.data(), sizeof(head));
  return end;
}

Finding Dissector::Finish() {
  if (names_.size() == 0) return {};
  if (names_.view() != last_names_) last_names_ = arena_.Copy(names_.view());
  const std::span<Cell> values = arena_.Allocate<Cell>(values_.size());
  std::ranges::copy(values_, values.begin());
  names_.Resize(0);
  values_.clear();
  return {last_names_, values.data()};
}

std::string_view JsonOf(const Cell& cell, Type type, Arena& arena) {
  const bool in_text = type.kind == Type::Kind::kJsonInText && cell.is_string();
  return in_text ? ValueText(cell, type, arena) : cell.json();
}

}  // namespace tailrace::shaping
