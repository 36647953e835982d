#include "format/image_reader.h"

#include <algorithm>

#include "model/extended_json.h"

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
      has_new_(HasNewRow(layout.operation)) {
  // In an update that lists neither value, the column may as well be an unchanged one.
  const bool sparse = layout.is_sparse();
  const bool old_is_null = layout.old_row_omits_nulls && (sparse || !has_new_);
  std::ranges::fill(sources_, Source{.old_lack_is_null = old_is_null, .new_lack_is_null = sparse});
  const bool has_identity = layout.has_identity();
  const bool has_before = std::ranges::any_of(layout.slots, &Layout::Slots::before);
  for (ColumnIndex index = 0; index < layout.slots.size(); ++index) {
    const Projection::Output& column = projection.columns[index];
    if (!column.loaded()) continue;
    const auto [before, after, key] = layout.slots[index];
    const bool real = layout.schema.columns[index].real_in_old_row;
    // An update that changes its key, or the index that identifies it, has an old row to say so.
    const bool unchanged = (layout.schema.InKey(index) && !has_identity) ||
                           (real && !has_before && layout.old_row_only_on_change);
    Slot old_value = before != 0 ? before : key;
    if (old_value == 0 && unchanged) old_value = after;
    sources_[column.cell] = {old_value,
                             after != 0 ? after : key,
                             key,
                             !real,
                             old_is_null || (layout.old_row_omits_nulls && after != 0),
                             sparse || (layout.new_row_omits_nulls && before != 0),
                             column.assumed_unchanged};
  }
}

inline bool ImageReader::Load(Slot slot, bool lack_is_null, const char* input,
                              const kernels::Token* tokens, Cell& cell) const {
  if (slot == 0) [[unlikely]] {
    cell = lack_is_null ? NullCell() : Cell();
    return lack_is_null;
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
      whole = Load(source.old_value, source.old_lack_is_null, input, tokens, cells[0]) &&
              !source.old_is_filler;
    }
    if constexpr (kNew) {
      whole &= Load(source.new_value, source.new_lack_is_null, input, tokens, cells[kOld ? 1 : 0]);
    }
    if (!whole) Complete(source, input, tokens, {cells, rows()}, batch.routes[row]);
    cells += stride;
  }
}

void ImageReader::Read(const char* input, const kernels::Token* tokens, const Batch& batch,
                       uint32_t row, Arena& arena) const {
  if (!has_old_) {
    ReadRows<false, true>(input, tokens, batch, row);

  } else if (has_new_) {
    ReadRows<true, true>(input, tokens, batch, row);
  } else {
    ReadRows<true, false>(input, tokens, batch, row);
  }
  if (layout_.loose_row != 0) {
    layout_.ForEachMember(tokens, [&](const LooseMember& member) {
      const Projection::Output& column = projection_.columns[member.column];
      if (column.loaded()) Load(member.value, input, batch.at(column.cell, row));
    });
  } else if (layout_.unfolded) {
    for (uint32_t column = 0; column < sources_.size(); ++column) {
      for (Cell& cell : batch.column(column).subspan(row, rows())) {
        if (cell.has_content()) cell = FromExtendedJson(cell, arena);
      }
    }
  }
}

void ImageReader::Complete(const Source& source, const char* input, const kernels::Token* tokens,
                           std::span<Cell> images, Route& first_route) const {
  Cell& old_cell = images.front();
  Cell& new_cell = images.back();
  if (has_old_ && source.old_is_filler && old_cell.known()) old_cell.state = Cell::State::kFiller;
  if (Cell key; source.key != 0 && Load(tokens[source.key], input, key)) {
    for (Cell& image : images) Borrow(image, key, Cell::Origin::kFilledIn);
  }
  if (images.size() == 1) return;
  if (!layout_.lacks_document) Borrow(new_cell, old_cell, Cell::Origin::kFilledIn);
  if (source.assume_unchanged && !old_cell.known() && new_cell.known()) {
    Borrow(old_cell, new_cell, Cell::Origin::kAssumed);
    first_route.guessed = true;
  }
}

}  // namespace tailrace
