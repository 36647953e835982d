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
  bool keyed = false;  // The sink writes keys.
  // For flat rows.
  std::string op_column;
  std::string table_column;
};

// How a list of columns is written.
struct Listing {
  bool only_changes = false;  // An event leaves out those that stay as they were.
  bool follows = false;       // Other entries come before them.
};

// Compiles one rendering of one layout. It has the edits that formats and framings share.
class Encoding : public ProgramBuilder {
 public:
  using Image = Program::Image;
  using Columns = std::vector<ColumnIndex>;

  // The paths of members that are removed for safety are added to `removed`.
  Encoding(const Layout& layout, const Projection& projection, Rendering rendering,
           const Format& target, const EncodingRules& rules, std::set<std::string>& removed)
      : ProgramBuilder(layout.exemplar),
        layout_(layout),
        projection_(projection),
        rendering_(rendering),
        target_(target),
        rules_(rules),
        removed_(removed),
        has_identity_(layout.has_identity()) {}

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Projection& projection() const { return projection_; }
  [[nodiscard]] Rendering rendering() const { return rendering_; }
  [[nodiscard]] const EncodingRules& rules() const { return rules_; }
  [[nodiscard]] bool converts() const { return &target_ != layout_.format; }

  // What the event does, which may not be what the message did.
  [[nodiscard]] Operation operation() const;
  // The row that the event is about, and whose key it has.
  [[nodiscard]] Image subject() const;

  [[nodiscard]] ColumnIndex IndexOf(std::string_view column) const {
    return layout_.column_named.find(column)->second;
  }
  [[nodiscard]] const Projection::Output& Output(std::string_view column) const {
    return projection_.columns[IndexOf(column)];
  }
  [[nodiscard]] bool InKey(ColumnIndex column) const;

  // The envelope.

  // Whether a member may stay.
  bool Admits(const Members& documented, const json::Node& member);
  // The same for something that could repeat anything.
  bool AdmitsUnknown(std::string_view path, std::string_view name);

  // As Edit, leaving out what is not admitted too.
  template <typename Keep, typename Write, typename Append>
  void EditKnown(const json::Object& object, const Members& documented, const Keep& keep,
                 const Write& write, const Append& append) {
    Edit(
        object.node(), object.members(),
        [&](const json::Node& member) { return keep(member) && Admits(documented, member); }, write,
        append);
  }

  template <typename Write>
  void EditKnown(const json::Object& object, const Members& documented, const Write& write) {
    EditKnown(object, documented, kKeepAll, write, [](bool /*any*/) {});
  }

  // Names.

  // The name in the output of the table that the event is about, without a subtable's part.
  [[nodiscard]] TableName table() const;
  // Whether that is not the source's.
  [[nodiscard]] bool renamed() const;

  // Copies a member of an envelope, unless it is one of the two that name the table and must
  // change.
  void CopyOrRename(const json::Node& member, const json::Node& space, const json::Node& name);
  // A JSON string of `prefix`, the subtable's part of the name, and `suffix`.
  void SubtableName(std::string_view prefix, std::string_view suffix = {});
  // A topic or schema name that ends with the table's name and then `suffix`.
  void DerivedName(const json::Node& name, std::string_view suffix = {});
  void DerivedName(std::string_view stem, std::string_view suffix);

  // Rows that the message holds.

  // One of its values, under the column's name.
  void Sent(const json::Node& value, Image image);
  // An image without dropped columns and with rewritten ones.
  void Row(const json::Object& row, Image image);
  // An update's new row with every value that it left out.
  void InsertedRow(const json::Object& row);
  // Whether the event's image has just the columns of that row that are not dropped.
  [[nodiscard]] bool HasColumnsOf(const json::Object& row, Image image) const;

  // Rows that are built.

  [[nodiscard]] Columns ColumnsOf(Image image) const;
  // Those of the old row. Throws if there are none, so that a consumer could not find the row.
  [[nodiscard]] Columns Identity() const;
  // Whether the event is an update whose old row has every column.
  [[nodiscard]] bool ShowsWholeOldRow() const;
  // Whether any image of the message may have the column's new value.
  [[nodiscard]] bool MayKnow(ColumnIndex column) const;

  void Value(ColumnIndex column, Image image);
  void KeyValue(ColumnIndex column);
  void ColumnName(ColumnIndex column);
  // The JSON that `name` gives for the column's type, or for that of its value if it has none.
  void TypeName(ColumnIndex column, Image image, std::string (*name)(Type));

  // Calls `write` for each column, with commas between. Where the format allows, an event leaves
  // out those that were not sent.
  template <typename Write>
  void List(const Columns& columns, Image image, const Write& write, Listing listing = {}) {
    in_item_ = listing.only_changes || MayLeaveOut(image);
    bool any = listing.follows;
    for (const ColumnIndex column : columns) {
      const uint32_t first_span = in_item_ ? Break() : 0;
      if (in_item_ || any) Literal(",");
      write(column);
      if (in_item_) AddItem(first_span, column, image, listing.only_changes, /*starts_list=*/!any);
      any = true;
    }
    in_item_ = false;
  }

  // {"name":value,…}
  void Object(const Columns& columns, Image image, Listing listing = {});
  // The output key's columns as ["name",…].
  void KeyNames();

  // Set while a schema block describes the rows.
  bool typed = false;

 private:
  [[nodiscard]] bool MayLeaveOut(Image image) const;
  [[nodiscard]] bool HasInNewRow(ColumnIndex column) const;
  [[nodiscard]] bool HasInOldRow(ColumnIndex column) const;
  void AddItem(uint32_t first_span, ColumnIndex column, Image image, bool changes,
               bool starts_list);
  void AddCell(Program::Value::Code code, ColumnIndex column, Image image);
  void InsertedValue(ColumnIndex column);
  void OldValue(ColumnIndex column);

  const Layout& layout_;
  const Projection& projection_;
  Rendering rendering_;
  const Format& target_;
  const EncodingRules& rules_;
  std::set<std::string>& removed_;
  bool has_identity_;
  bool in_item_ = false;
};

}  // namespace tailrace
