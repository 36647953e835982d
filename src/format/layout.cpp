#include "format/layout.h"

#include <algorithm>

namespace tailrace {

void Exemplar::MarkHole(const json::Node& value, kernels::Hole kinds) {
  if (value.exists()) holes_.push_back({value.raw, kinds});
}

void Exemplar::Seal() {
  std::ranges::sort(holes_, {}, [](const Hole& hole) { return hole.value.data(); });
}

Slot Exemplar::SlotOf(const json::Node& value) const {
  if (!value.exists()) return 0;
  const Anchor after = AnchorOf(value.end());
  return after.slot > 0 && holes_[after.slot - 1].value.data() == value.begin() ? after.slot : 0;
}

Anchor Exemplar::AnchorOf(const char* at) const {
  const auto end_of = [](const Hole& hole) { return hole.value.data() + hole.value.size(); };
  const auto next = std::ranges::upper_bound(holes_, at, {}, end_of);
  const char* base = next == holes_.begin() ? line_.data() : end_of(*std::prev(next));
  return {static_cast<Slot>(next - holes_.begin()), static_cast<uint32_t>(at - base)};
}

std::string Exemplar::Shape() const {
  std::string shape;
  const char* constant = line_.data();
  for (const Hole& hole : holes_) {
    shape.append(constant, hole.value.data()) += kernels::HoleByte(hole.kinds);
    constant = hole.value.data() + hole.value.size();
  }
  return shape.append(constant, line_.data() + line_.size());
}

void Exemplar::WriteTokens(uint32_t offset, kernels::Token* tokens) const {
  *tokens++ = {offset, offset};
  for (const auto& [value, kinds] : holes_) {
    const auto begin = static_cast<uint32_t>(offset + (value.data() - line_.data()));
    const bool escaped = value.front() == '"' && value.find('\\') != std::string_view::npos;
    *tokens++ = {escaped ? begin | kernels::Token::kEscaped : begin,
                 static_cast<uint32_t>(begin + value.size())};
  }
  const auto end = static_cast<uint32_t>(offset + line_.size());
  *tokens = {end, end};
}

}  // namespace tailrace
