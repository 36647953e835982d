#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "expr/context.h"
#include "expr/tree.h"
#include "model/cell.h"
#include "model/projection.h"
#include "model/whereabouts.h"

// What ScEL can read of a message, and of where it came from.

namespace tailrace {

// Of `$metadata` or `$offset`, for a line of the chunk. Absent where the source has no such thing.
[[nodiscard]] expr::Value ValueOfOrigin(const expr::Input& input, uint32_t line,
                                        Whereabouts& whereabouts, expr::Context& context);
[[nodiscard]] bool CountsMessages(const expr::Input& input);
// Of an input that is no column or variable.
[[nodiscard]] expr::Kinds KindsOfScope(const expr::Input& input);

// Of `$key`, `$topic`, `$partition`, `$timestamp` or `$headers`, which are in one order in both.
[[nodiscard]] constexpr Part PartOf(expr::Input::Scope scope) {
  return static_cast<Part>(static_cast<int>(scope) - static_cast<int>(expr::Input::Scope::kKey));
}

// A key as the text that a queue would hold, or None.
[[nodiscard]] expr::Value ValueOfKey(const Cell& key, expr::Context& context);

// A dict of each name's values: those of a record's "headers", and then `added`, which has names
// and values in turn.
[[nodiscard]] expr::Value ValueOfHeaders(const Cell& headers, std::span<const expr::Value> added,
                                         expr::Context& context);

}  // namespace tailrace
