#include "expr/tree.h"

#include <algorithm>

namespace tailrace::expr {

uint32_t Expression::Read(Input input) {
  const auto slot = static_cast<uint32_t>(std::ranges::find(inputs, input) - inputs.begin());
  if (slot == inputs.size()) inputs.push_back(std::move(input));
  return slot;
}

}  // namespace tailrace::expr
