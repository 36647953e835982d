#include "format/encoding.h"

#include <algorithm>
#include <stdexcept>

#include "format/derived_name.h"
#include "json/strings.h"

namespace tailrace {
namespace {

using Code = Program::Value::Code;
using Image = Program::Image;

}  // namespace

Image Encoding::subject() const {
  const bool is_new = HasNewRow(layout_.operation) && rendering_ <= Rendering::kInsert;
  return is_new ? Image::kNew : Image::kOld;
}

bool Encoding::Admits(const Members& documented, const json::Node& member) {
  return !documented.CouldLeak(member) || AdmitsUnknown(documented.path, member.name);
}

bool Encoding::AdmitsUnknown(std::string_view path, std::string_view name) {
  if (!rules_.hides) return true;
  std::string full = std::string(path).append(name);
  if (std::ranges::any_of(rules_.keep, [&](auto& kept) { return kept == name || kept == full; })) {
    return true;
  }
  removed_.insert(std::move(full));
  return false;
}

void Encoding::AddCell(Code code, ColumnIndex column, Image image) {
  if (!projection_.columns[column].loaded()) throw std::logic_error("a column is not loaded");
  Slot slot = 0;
  if (code == Code::kCellIfSent) {
    slot = image == Image::kOld ? layout_.slots[column].before : layout_.slots[column].after;
  }
  Add({code, image, typed, column, projection_.columns[column].cell, slot});
}

void Encoding::Row(const json::Object& row, Image image) {
  Edit(
      row, [&](const json::Node& value) { return !Output(value.name).dropped; },
      [&](const json::Node& value) {
        if (Output(value.name).rewritten) {
          AddCell(Code::kCellIfSent, IndexOf(value.name), image);
        } else {
          Copy(value);
        }
      });
}

void Encoding::InsertedValue(ColumnIndex column) {
  if (projection_.columns[column].rewritten) {
    AddCell(Code::kInsertedCell, column, Image::kNew);
    return;
  }
  const Layout::Slots& slots = layout_.slots[column];
  const Slot old_value = layout_.schema.columns[column].real_in_old_row ? slots.before : 0;
  Add({.code = Code::kInsertedValue,
       .column = column,
       .slot = slots.after,
       .other_slot = slots.key != 0 ? slots.key : old_value});
}

void Encoding::InsertedRow(const json::Object& row) {
  Edit(
      row.node(), row.members(),
      [&](const json::Node& value) { return !Output(value.name).dropped; },
      [&](const json::Node& value) { InsertedValue(IndexOf(value.name)); },
      [&](bool any) {
        for (ColumnIndex column = 0; column < layout_.slots.size(); ++column) {
          const Layout::Slots& slots = layout_.slots[column];
          if (slots.after != 0 || slots.before == 0 || projection_.columns[column].dropped) {
            continue;
          }
          Next(any, projection_.columns[column].name);
          InsertedValue(column);
        }
      });
}

void Encoding::KeyValue(ColumnIndex column) { AddCell(Code::kKeyCell, column, subject()); }

void Encoding::SubtableName(std::string_view prefix, std::string_view suffix) {
  std::string text = "\"";
  json::AppendEscaped(prefix, text);
  Literal(text);
  if (projection_.split) Add({Code::kSubtable});
  text.clear();
  json::AppendEscaped(suffix, text);
  Literal(text + '"');
}

void Encoding::DerivedName(const json::Node& name, std::string_view suffix) {
  const std::string text = name.Text();
  if (renamed() && name.is_string() && text.ends_with(suffix)) {
    DerivedName(std::string_view(text).substr(0, text.size() - suffix.size()), suffix);
  } else {
    Copy(name);
  }
}

void Encoding::DerivedName(std::string_view stem, std::string_view suffix) {
  SubtableName(FollowRename(stem, layout_.schema.table, projection_.table), suffix);
}

}  // namespace tailrace
