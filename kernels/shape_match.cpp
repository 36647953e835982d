#include "kernels/shape_trie.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/shape_match.cpp"
#include <hwy/foreach_target.h>

#include "kernels/json-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tailrace::kernels::HWY_NAMESPACE {
namespace {

using Node = ShapeTrie::Node;
using Edge = ShapeTrie::Edge;

// Never reads far past the input, whose last line feed differs from the text or ends it.
HWY_INLINE bool StartsWith(const char* at, const char* text, size_t size) {
  const Chars d;
  for (size_t done = 0;;) {
    const auto differs = hn::Ne(LoadChars(at + done), LoadChars(text + done));
    const auto same = static_cast<size_t>(hn::FindFirstTrue(d, differs));  // Huge if all are.
    if (HWY_LIKELY(size - done <= hn::Lanes(d))) return same >= size - done;
    if (same < hn::Lanes(d)) return false;
    done += hn::Lanes(d);
  }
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

HWY_INLINE bool SkipHole(const char*& at, char hole, bool& escaped) {
  if (*at == '"') return (hole & kStringHole) != 0 && SkipString(at, escaped);
  if (*at <= '9') return (hole & kNumberHole) != 0 && SkipNumber(at);
  if (HWY_LIKELY((*at | 0x20) != '{')) return (hole & kWordHole) != 0 && SkipWord(at);
  const JsonScan scan = ScanValue(at, kMaxJsonDepth - kMaxHoleDepth);
  at = scan.end;
  return (hole & kNestedHole) != 0 && scan.valid;
}

}  // namespace

uint32_t MatchShape(const Node* nodes, const Edge* edges, const char* text, const char* input,
                    uint32_t offset, Token* HWY_RESTRICT tokens) {
  const char* at = input + offset;
  *tokens++ = {offset, offset};
  for (const Node* node = nodes;;) {
    if (HWY_UNLIKELY(!StartsWith(at, text + node->text, node->size))) return ShapeTrie::kNoShape;
    at += node->size;
    const auto begin = static_cast<uint32_t>(at - input);
    if (HWY_LIKELY(node->then == Node::Then::kValue)) {
      bool escaped = false;
      if (HWY_UNLIKELY(!SkipHole(at, node->hole, escaped))) return ShapeTrie::kNoShape;
      *tokens++ = {escaped ? begin | Token::kEscaped : begin, static_cast<uint32_t>(at - input)};
      node = nodes + node->next;
    } else if (node->then == Node::Then::kBranch) {
      const Edge* edge = Follow(edges + node->next, edges + node->next + node->edges, *at);
      if (edge == nullptr) return ShapeTrie::kNoShape;
      node = nodes + edge->node;
    } else {
      *tokens = {begin, begin};
      return node->next;
    }
  }
}

}  // namespace tailrace::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tailrace::kernels {

HWY_EXPORT(MatchShape);

uint32_t ShapeTrie::Match(const char* input, uint32_t offset, Token* tokens) const {
  if (nodes_.empty()) return kNoShape;
  return HWY_DYNAMIC_DISPATCH(MatchShape)(nodes_.data(), edges_.data(), text_.data(), input, offset,
                                          tokens);
}

}  // namespace tailrace::kernels
#endif
