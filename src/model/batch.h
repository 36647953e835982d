#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/cell.h"
#include "model/route.h"

namespace tailrace {

// What a step has found inside a row, or in one of the records that it makes of the row.
struct Finding {
  std::string_view names;  // See revealed.h.
  const Cell* values = nullptr;
  std::string_view record;
};

// What only steps that compute need to know of a row.
struct RowExtras {
  uint32_t line = 0;          // In the chunk.
  bool is_null = false;       // A step has made a tombstone of it.
  uint64_t random = 0;        // The state of its generator.
  std::string_view revealed;  // See revealed.h.
  std::span<const Finding> found;
  std::optional<int64_t> commit_micros;
};

// The row images of one chunk that share a plan, by column. Old and new images are rows alike: an
// update is its old row followed by its new one. Only columns that a step reads are loaded.
struct Batch {
  Cell* cells = nullptr;
  std::span<Route> routes;        // One for each row.
  std::span<uint32_t> selection;  // The rows that no step has dropped, in order.
  std::span<RowExtras> extras;    // One for each row, if the plan asks for them.

  [[nodiscard]] std::span<Cell> column(uint32_t cell) const {
    return {cells + cell * routes.size(), routes.size()};
  }
  [[nodiscard]] Cell& at(uint32_t cell, uint32_t row) const {
    return cells[cell * routes.size() + row];
  }
};

}  // namespace tailrace
