#pragma once

#include <compare>
#include <span>

#include "expr/context.h"
#include "expr/value.h"

// Comparing values, and going through them, as Python does.

namespace tailrace::expr {

// What a loop over it gives: a text's characters, a dict's keys. Throws if it has none.
[[nodiscard]] std::span<const Value> ItemsOf(Value value, Context& context);

[[nodiscard]] bool Equal(Value left, Value right, Context& context);
// Throws if values of these kinds have no order.
[[nodiscard]] std::partial_ordering Compare(Value left, Value right, Context& context);

// A set, or from keys and values in turn a dict, without repeats. Its time is linear.
[[nodiscard]] Value MakeUnique(Value::Kind kind, std::span<const Value> items, Context& context);

}  // namespace tailrace::expr
