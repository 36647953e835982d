#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "format/layout.h"
#include "format/members.h"
#include "format/program.h"
#include "model/change.h"
#include "model/projection.h"

namespace tailrace {

// What the pipeline as a whole asks of an encoder.
struct EncodingRules {
  bool has_steps = false;
  bool hides = false;  // Whatever could repeat hidden data must go.
  std::vector<std::string> keep;
  // For a message that names other tables. Nothing, if the table is dropped.
  std::function<std::optional<TableName>(const TableName&)> output_name;
};

// Compiles one rendering of one layout. It has the edits that formats and framings share.
class Encoding : public ProgramBuilder {
 public:
  // The paths of members that are removed for safety are added to `removed`.
  Encoding(const Layout& layout, const Projection& projection, Rendering rendering,
           const EncodingRules& rules, std::set<std::string>& removed)
      : ProgramBuilder(layout.exemplar),
        layout_(layout),
        projection_(projection),
        rendering_(rendering),
        rules_(rules),
        removed_(removed) {}

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Projection& projection() const { return projection_; }
  [[nodiscard]] Rendering rendering() const { return rendering_; }
  [[nodiscard]] const EncodingRules& rules() const { return rules_; }

  // The row that the event is about, and whose key it has.
  [[nodiscard]] Program::Image subject() const;
  // Whether the table's name in the output is not the source's.
  [[nodiscard]] bool renamed() const {
    return layout_.has_table() && (projection_.split || projection_.table != layout_.schema.table);
  }

  [[nodiscard]] ColumnIndex IndexOf(std::string_view column) const {
    return layout_.column_named.find(column)->second;
  }
  [[nodiscard]] const Projection::Output& Output(std::string_view column) const {
    return projection_.columns[IndexOf(column)];
  }

  // Whether a member of the envelope may stay.
  bool Admits(const Members& documented, const json::Node& member);
  // The same for something that could repeat anything.
  bool AdmitsUnknown(std::string_view path, std::string_view name);

  // An image that the message holds, without dropped columns and with rewritten ones.
  void Row(const json::Object& row, Program::Image image);
  // An update's new row with every value that it left out.
  void InsertedRow(const json::Object& row);
  void KeyValue(ColumnIndex column);

  // A JSON string of `prefix`, the subtable's part of the name, and `suffix`.
  void SubtableName(std::string_view prefix, std::string_view suffix = {});
  // A topic or schema name that ends with the table's name and then `suffix`.
  void DerivedName(const json::Node& name, std::string_view suffix = {});
  void DerivedName(std::string_view stem, std::string_view suffix);

  // Set while a schema block describes the rows.
  bool typed = false;

 private:
  void AddCell(Program::Value::Code code, ColumnIndex column, Program::Image image);
  void InsertedValue(ColumnIndex column);

  const Layout& layout_;
  const Projection& projection_;
  Rendering rendering_;
  const EncodingRules& rules_;
  std::set<std::string>& removed_;
};

}  // namespace tailrace
