#include "format/image_reader.h"

#include <algorithm>

namespace tailrace {
namespace {

Cell NullCell() {
  static const Buffer kNull("null");
  return {kNull.data(), static_cast<uint32_t>(kNull.size()), Cell::State::kNull};
}

void Borrow(Cell& cell, const Cell& from, Cell::Origin origin) {
  if (cell.known() || !from.known()) return;
  cell = from;
  cell.origin = origin;
}

}  // namespace

ImageReader::ImageReader(const Layout& layout, const Projection& projection,
                         const Placeholder& placeholder)
    : sources_(projection.cells),
      placeholder_(placeholder),
      has_old_(HasOldRow(layout.operation)),
      has_new_(HasNewRow(layout.operation)),
      absent_(layout.schema.coverage == Schema::Coverage::kSparse ? NullCell() : Cell()) {
  const bool has_before = std::ranges::any_of(layout.slots, &Layout::Slots::before);
  for (ColumnIndex index = 0; index < layout.slots.size(); ++index) {
    const Projection::Output& column = projection.columns[index];
    if (!column.loaded()) continue;
    const auto [before, after, key] = layout.slots[index];
    const bool real = layout.schema.columns[index].real_in_old_row;
    // An update that changes its key, or the index that identifies it, has an old row to say so.
    const bool unchanged =
        layout.schema.InKey(index) || (real && !has_before && layout.old_row_only_on_change);
    Slot old_value = before != 0 ? before : key;
    if (old_value == 0 && unchanged) old_value = after;
    sources_[column.cell] = {old_value, after != 0 ? after : key, key, !real,
                             column.assumed_unchanged};
  }
}

inline Cell ImageReader::CellAt(Slot slot, const char* input, const kernels::Token* tokens) const {
  if (slot == 0) return absent_;
  const kernels::Token token = tokens[slot];
  Cell cell{input + token.begin(), token.end - token.begin()};
  cell.escaped = token.escaped();
  cell.state = *cell.data == 'n' ? Cell::State::kNull : Cell::State::kValue;
  if (placeholder_.Is(cell.json())) [[unlikely]] {
    cell.state = Cell::State::kNotSent;
  }
  return cell;
}

void ImageReader::Read(const char* input, const kernels::Token* tokens, const Batch& batch,
                       uint32_t row) const {
  const uint32_t new_row = has_old_ ? row + 1 : row;
  for (uint32_t cell = 0; cell < sources_.size(); ++cell) {
    const Source& source = sources_[cell];
    bool whole = true;
    if (has_old_) {
      Cell old_cell = CellAt(source.old_value, input, tokens);
      if (source.old_is_filler && old_cell.known()) old_cell.state = Cell::State::kFiller;
      whole = old_cell.known();
      batch.at(cell, row) = old_cell;
    }
    if (has_new_) {
      const Cell new_cell = CellAt(source.new_value, input, tokens);
      whole &= new_cell.known();
      batch.at(cell, new_row) = new_cell;
    }
    if (!whole) Complete(source, input, tokens, batch, cell, row);
  }
}

void ImageReader::Complete(const Source& source, const char* input, const kernels::Token* tokens,
                           const Batch& batch, uint32_t cell, uint32_t row) const {
  for (uint32_t image = row; image < row + rows() && source.key != 0; ++image) {
    Borrow(batch.at(cell, image), CellAt(source.key, input, tokens), Cell::Origin::kFilledIn);
  }
  if (!has_old_ || !has_new_) return;
  Cell& old_cell = batch.at(cell, row);
  Cell& new_cell = batch.at(cell, row + 1);
  Borrow(new_cell, old_cell, Cell::Origin::kFilledIn);
  if (source.assume_unchanged && !old_cell.known() && new_cell.known()) {
    Borrow(old_cell, new_cell, Cell::Origin::kAssumed);
    batch.routes[row].guessed = true;
  }
}

}  // namespace tailrace
