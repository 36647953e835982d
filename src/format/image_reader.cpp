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
      layout_(layout),
      projection_(projection),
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

inline bool ImageReader::Load(Slot slot, const char* input, const kernels::Token* tokens,
                              Cell& cell) const {
  if (slot == 0) [[unlikely]] {
    cell = absent_;
    return absent_.known();
  }
  return Load(tokens[slot], input, cell);
}

// Writes the fields in place: a cell that is built in parts and then copied whole stalls the CPU.
inline bool ImageReader::Load(kernels::Token token, const char* input, Cell& cell) const {
  const std::string_view value = token.In(input);
  const bool sent = !placeholder_.Is(value);
  const auto state = value.front() == 'n' ? Cell::State::kNull : Cell::State::kValue;
  cell = {value.data(), static_cast<uint32_t>(value.size()), state, Cell::Origin::kOwnRow,
          token.escaped()};
  if (!sent) [[unlikely]] {
    cell.state = Cell::State::kNotSent;
  }
  return sent;
}

template <bool kOld, bool kNew>
void ImageReader::ReadRows(const char* input, const kernels::Token* tokens, const Batch& batch,
                           uint32_t row) const {
  const size_t stride = batch.routes.size();
  Cell* cells = batch.cells + row;
  for (const Source& source : sources_) {
    bool whole = true;
    if constexpr (kOld) {
      whole = Load(source.old_value, input, tokens, cells[0]) && !source.old_is_filler;
    }
    if constexpr (kNew) whole &= Load(source.new_value, input, tokens, cells[kOld ? 1 : 0]);
    if (!whole) Complete(source, input, tokens, {cells, rows()}, batch.routes[row]);
    cells += stride;
  }
}

void ImageReader::Read(const char* input, const kernels::Token* tokens, const Batch& batch,
                       uint32_t row) const {
  if (!has_old_) {
    ReadRows<false, true>(input, tokens, batch, row);
    if (layout_.loose_row == 0) return;
    layout_.ForEachMember(tokens, [&](const LooseMember& member) {
      const Projection::Output& column = projection_.columns[member.column];
      if (column.loaded()) Load(member.value, input, batch.at(column.cell, row));
    });
  } else if (has_new_) {
    ReadRows<true, true>(input, tokens, batch, row);
  } else {
    ReadRows<true, false>(input, tokens, batch, row);
  }
}

void ImageReader::Complete(const Source& source, const char* input, const kernels::Token* tokens,
                           std::span<Cell> images, Route& first_route) const {
  Cell& old_cell = images.front();
  Cell& new_cell = images.back();
  if (has_old_ && source.old_is_filler && old_cell.known()) old_cell.state = Cell::State::kFiller;
  if (Cell key; source.key != 0 && Load(source.key, input, tokens, key)) {
    for (Cell& image : images) Borrow(image, key, Cell::Origin::kFilledIn);
  }
  if (images.size() == 1) return;
  Borrow(new_cell, old_cell, Cell::Origin::kFilledIn);
  if (source.assume_unchanged && !old_cell.known() && new_cell.known()) {
    Borrow(old_cell, new_cell, Cell::Origin::kAssumed);
    first_route.guessed = true;
  }
}

}  // namespace tailrace
