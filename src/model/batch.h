#pragma once

#include <cstdint>
#include <span>

#include "model/cell.h"
#include "model/route.h"

namespace tailrace {

// The row images of one chunk that share a plan, by column. Old and new images are rows alike: an
// update is its old row followed by its new one. Only columns that a step reads are loaded.
struct Batch {
  Cell* cells = nullptr;
  std::span<Route> routes;        // One for each row.
  std::span<uint32_t> selection;  // The rows that no step has dropped, in order.

  [[nodiscard]] std::span<Cell> column(uint32_t cell) const {
    return {cells + cell * routes.size(), routes.size()};
  }
  [[nodiscard]] Cell& at(uint32_t cell, uint32_t row) const {
    return cells[cell * routes.size() + row];
  }
};

}  // namespace tailrace
