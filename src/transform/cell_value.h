#pragma once

#include "expr/context.h"
#include "expr/value.h"
#include "model/cell.h"
#include "model/type.h"
#include "transform/workspace.h"

// Between a batch's cells and an expression's values.

namespace tailrace {

// Of a known cell. Logical types are decoded, and times are their texts. Throws if it does not fit
// its type.
[[nodiscard]] expr::Value ValueOfCell(const Cell& cell, Type type, expr::Context& context);
// The kinds that ValueOfCell can give.
[[nodiscard]] expr::Kinds KindsOfType(Type type);

// Python's bytes are written as their text, and ScEL's in base64.
enum class BytesAs : uint8_t { kText, kBase64 };

// The cell lasts for the rest of the chunk.
[[nodiscard]] Cell CellOfValue(expr::Value value, BytesAs bytes, expr::Context& context,
                               Workspace& workspace);
// The type of such cells.
[[nodiscard]] Type TypeOfKinds(expr::Kinds kinds, BytesAs bytes);

// What stands for a value that is made from this cell, which is not known.
[[nodiscard]] Cell UnknownLike(const Cell& cell);

}  // namespace tailrace
