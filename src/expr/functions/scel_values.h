#pragma once

#include <string_view>

#include "expr/context.h"
#include "expr/value.h"

// ScEL's rules for values, which its `set` step needs too.

namespace tailrace::expr::scel {

// Of a value that is given. None is `null`.
[[nodiscard]] std::string_view TextOf(Value value, Context& context);
// Throws unless it converts to a LONG.
[[nodiscard]] int64_t LongOf(Value value, Context& context);

// What Append makes of `old`, which may be absent, when it writes `fresh` at a dotted path inside
// it, or with an empty path to the value itself. Throws if the two cannot be combined.
[[nodiscard]] Value Append(Value old, std::string_view path, Value fresh, bool overwrite,
                           Context& context);

}  // namespace tailrace::expr::scel
