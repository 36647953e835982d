#include "model/schema.h"

#include <xxhash.h>

#include <type_traits>

namespace tailrace {

uint64_t Schema::Fingerprint() const {
  std::string bytes;
  const auto add = [&]<typename T>(const T& value) {
    static_assert(std::is_scalar_v<T>);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  const auto add_name = [&](const std::string& name) {
    add(name.size());
    bytes += name;
  };
  add_name(table.space);
  add_name(table.name);
  add_name(label ? label->Qualified() : "");
  for (const TableName& ancestor : ancestors) add_name(ancestor.Qualified());
  for (const std::string& copy : copies) add_name(copy);
  for (const std::vector<std::string>& names : revealed) {
    add(names.size());
    for (const std::string& name : names) add_name(name);
  }
  add(json_schema ? XXH3_64bits(json_schema->data(), json_schema->size()) : 0);
  add(announces);
  add(lists_new_row);
  add(id);
  add(coverage);
  add(starts_copy);
  add(insert_only);
  add(columns.size());
  for (const Column& column : columns) {
    add_name(column.name);
    add(column.type.kind);
    add(column.type.scale);
    add(column.type.element);
    add(column.type.spelling);
    add(column.type.variety);
    add(column.present);
    add(column.only_in_old_row);
    add(column.real_in_old_row);
  }
  for (const ColumnIndex column : key) add(column);
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace tailrace
