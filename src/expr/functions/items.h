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

// An item of a list, a tuple or a set, or a key of a dict, that equals `wanted`. Null if there is
// none. Throws if a set or a dict could not hold it.
[[nodiscard]] const Value* Find(Value container, Value wanted, Context& context);
// An equal value, in which Find takes constant time. So it does in the values of a dict.
[[nodiscard]] Value Indexed(Value value, Context& context);

}  // namespace tailrace::expr
