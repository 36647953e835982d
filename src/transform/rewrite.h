#pragma once

#include <string_view>

#include "base/bytes.h"
#include "model/value.h"
#include "tailrace/error.h"
#include "transform/binder.h"

namespace tailrace {

// Filler stays filler, so that nothing is decided on it.
inline void SetNull(Cell& cell) {
  cell.Replace(NullCell().json(), false);
  if (cell.state == Cell::State::kValue) cell.state = Cell::State::kNull;
}

// Calls `write(cell, text)` to replace each selected value of a column, and returns how many it
// replaced. NULL and values that were not sent stay as they are. `write` may throw an Error.
template <typename Write>
uint64_t RewriteValues(const BoundColumn& column, Zone zone, Batch& batch, Workspace& workspace,
                       const Write& write) {
  const std::span<Cell> cells = batch.column(column.cell);
  uint64_t count = 0;
  std::string_view last_input;
  const Cell* last_output = nullptr;
  for (const uint32_t row : batch.selection) {
    Cell& cell = cells[row];
    if (!cell.has_content()) continue;
    ++count;
    const std::string_view input = cell.json();
    // Most updates leave most columns alone, so a new row often repeats its old one.
    if (last_output != nullptr && SamePadded(input, last_input)) {
      cell.Replace(last_output->json(), last_output->escaped);
      continue;
    }
    try {
      write(cell, ValueText(cell, column.type, workspace.arena, zone));
      last_input = input;
      last_output = &cell;
    } catch (const Error& error) {
      // Filler need not fit its type, and must not stop a run.
      if (cell.state == Cell::State::kFiller) {
        write(cell, ValueText(cell, Type(), workspace.arena));
      } else {
        workspace.FailRow(batch.routes[row], column.name, error.what());
      }
    }
  }
  return count;
}

}  // namespace tailrace
