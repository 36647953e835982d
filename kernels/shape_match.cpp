#include "kernels/shape_trie.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/shape_match.cpp"

#include <hwy/foreach_target.h>

#include "kernels/json-inl.h"
#include "kernels/shape_guess-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::HWY_NAMESPACE {
namespace {

using Node = ShapeTrie::Node;
using Edge = ShapeTrie::Edge;
using Then = Node::Then;

// A value whose size has changed this often is no longer expected to keep it.
constexpr uint8_t kMostMisses = 6;

template <uint32_t kBytes>
HWY_INLINE uint64_t WhereSame(const char* at, const char* text) {
  return Where<kBytes>(at, [text](auto chars, size_t offset)
                               HWY_ATTR { return hn::Eq(chars, LoadChars(text + offset)); });
}

// Never reads far past the input, whose last line feed differs from the text or ends it.
HWY_INLINE bool StartsWith(const char* at, const char* text, uint32_t size) {
  if (HWY_LIKELY(Run(WhereSame<kWindow>(at, text)) >= size)) return true;
  for (; size > 2 * kWindow; at += 2 * kWindow, text += 2 * kWindow, size -= 2 * kWindow) {
    if (~WhereSame<2 * kWindow>(at, text) != 0) return false;
  }
  return Run(WhereSame<2 * kWindow>(at, text)) >= size;
}

HWY_INLINE Hole HoleFor(char first) {
  if (first == '"') return kStringHole;
  if (first <= '9') return kNumberHole;
  return (first | 0x20) == '{' ? kNestedHole : kWordHole;
}

HWY_INLINE const Edge* Follow(const Edge* edge, const Edge* end, char next) {
  for (; edge != end; ++edge) {
    if (edge->label == next) return edge;
    if (HWY_UNLIKELY(IsHoleByte(edge->label)) && (edge->label & HoleFor(next)) != 0) return edge;
  }
  return nullptr;
}

Then ExpectedString(Then before, size_t size, bool escaped, bool learning) {
  if (learning && escaped) return Then::kQuotingString;
  if (learning && size <= kLongestGuessedString) return Then::kFixedString;
  if (before == Then::kString || before == Then::kQuotingString) return before;
  return size <= kWindow ? Then::kShortString : Then::kString;
}

// Makes the node expect values like this valid one.
void Expect(Node& node, std::string_view value, bool escaped) {
  // The shortcuts let null stand in for any value.
  if ((node.hole & kScalarHole) != kScalarHole) return;
  const bool learning = node.misses < kMostMisses;
  if (learning) ++node.misses;
  node.count = static_cast<uint8_t>(value.size());
  const Hole kind = HoleFor(value.front());
  if (kind == kStringHole) {
    node.then = ExpectedString(node.then, value.size(), escaped, learning);
  } else if (kind == kNumberHole) {
    const bool fixed = learning && value.size() <= kWindow && value.front() > '0' &&
                       value.find_first_of(".eE") == std::string_view::npos;
    node.then = fixed ? Then::kFixedInteger : Then::kNumber;
  } else if (kind == kNestedHole) {
    node.then = Then::kValue;
  } else if (value != "null") {
    node.then = Then::kWord;
  } else if (node.then == Then::kFixedString || node.then == Then::kFixedInteger) {
    node.then = node.then == Then::kFixedString ? Then::kShortString : Then::kNumber;
  } else if (learning) {
    node.then = Then::kNull;
  }
}

// These branches wait for no input, so even a mispredicted one is settled early. They are not a
// switch, since an indirect jump is predicted worse when tables are interleaved.
HWY_INLINE bool Guess(const Node& node, const char* hole, const char*& at, uint32_t& flag) {
  if (node.then >= Then::kShortString) {
    if (node.then == Then::kShortString) return GuessString<kWindow>(at);
    if (node.then == Then::kString) return GuessString<kLongestGuessedString>(at);
    if (node.then == Then::kQuotingString) return GuessQuotingString(at, flag);
    return node.count <= kWindow + 2 ? GuessFixedString<kWindow>(at, node.count)
                                     : GuessFixedString<kLongestGuessedString>(at, node.count);
  }
  if (node.then == Then::kFixedInteger) return GuessFixedInteger(at, node.count, hole[1]);
  if (node.then == Then::kNumber) return GuessNumber(at, hole[1]);
  if (node.then == Then::kNull) return GuessNull(at);
  return node.then == Then::kWord && GuessWord(at);
}

struct Scanned {
  const char* end;  // Null if the value is invalid, or of a kind that the hole does not take.
  bool escaped;
};

HWY_NOINLINE Scanned ScanHole(Node& node, const char* value, size_t depth) {
  const Hole kind = HoleFor(*value);
  if ((node.hole & kind) == 0) return {nullptr, false};
  Scanned scanned{value, false};
  if (kind == kNestedHole) {
    const JsonScan scan = ScanValue(value, depth);
    scanned.end = scan.valid ? scan.end : nullptr;
  } else if (!(kind == kStringHole ? SkipString(scanned.end, scanned.escaped)
                                   : SkipScalar(scanned.end))) {
    scanned.end = nullptr;
  }
  if (scanned.end != nullptr) Expect(node, {value, scanned.end}, scanned.escaped);
  return scanned;
}

uint32_t MatchShape(Node* nodes, const Edge* edges, const char* text, const char* input,
                    uint32_t offset, Token* HWY_RESTRICT tokens, size_t depth) {
  const char* at = input + offset;
  *tokens++ = {offset, offset};
  for (Node* node = nodes;;) {
    const char* constant = text + node->text;
    const uint32_t size = node->size;
    if (HWY_UNLIKELY(!StartsWith(at, constant, size))) return ShapeTrie::kNoShape;
    at += size;
    const auto begin = static_cast<uint32_t>(at - input);
    if (HWY_LIKELY(node->has_hole())) {
      uint32_t flag = 0;
      if (HWY_UNLIKELY(!Guess(*node, constant + size, at, flag))) {
        const Scanned scanned = ScanHole(*node, at, depth);
        if (scanned.end == nullptr) return ShapeTrie::kNoShape;
        at = scanned.end;
        flag = scanned.escaped ? Token::kEscaped : 0;
      }
      tokens->begin_and_flag = begin | flag;
      tokens++->end = static_cast<uint32_t>(at - input);
      node = nodes + node->next;
    } else if (node->then == Then::kBranch) {
      const Edge* edge = Follow(edges + node->next, edges + node->next + node->count, *at);
      if (edge == nullptr) return ShapeTrie::kNoShape;
      node = nodes + edge->node;
    } else {
      *tokens = {begin, begin};
      return node->next;
    }
  }
}

}  // namespace
}  // namespace tailrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::kernels {

HWY_EXPORT(MatchShape);

uint32_t ShapeTrie::Match(const char* input, uint32_t offset, Token* tokens) {
  if (nodes_.empty()) return kNoShape;
  return HWY_DYNAMIC_DISPATCH(MatchShape)(nodes_.data(), edges_.data(), text_.data(), input, offset,
                                          tokens, depth_in_holes_);
}

}  // namespace tailrace::kernels
#endif
