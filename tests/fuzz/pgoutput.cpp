// The body of pgoutput's Relation message and then rows, whose values are read as PostgreSQL's text
// of the columns' types. A column whose name starts with an underscore is an array.

#include "connectors/postgres/pgoutput.h"

#include "connectors/postgres/value_writer.h"
#include "json/node.h"
#include "kernels/json_utf8.h"
#include "tests/fuzz/fuzz.h"

namespace tailrace::fuzz {
namespace {

using postgres::ColumnType;
using postgres::Dialect;

void CheckValue(const postgres::Relation::Column& column, std::string_view text) {
  static postgres::ValueWriter writers[] = {postgres::ValueWriter(Dialect::kPlain),
                                            postgres::ValueWriter(Dialect::kConnect)};
  ColumnType type = ColumnType::OfBuiltIn(column.type, column.modifier).value_or(ColumnType());
  if (column.name.starts_with('_')) type.delimiter = ',';
  for (postgres::ValueWriter& writer : writers) {
    Buffer out;
    if (!Accepts([&] { writer.Write(type, text, out); })) continue;
    if (type.kind != ColumnType::Kind::kText || type.is_array() || !kernels::IsUtf8(text)) continue;
    out.Append("\n");
    Require(json::ParseLine(out.view()).Text() == text, "a text keeps its bytes");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Accepts([&] {
    postgres::MessageReader reader(TextOf(data, size));
    const postgres::Relation relation = reader.ReadRelation();
    for (postgres::Row row; !reader.rest().empty();) {
      reader.ReadRow(relation.columns.size(), row);
      for (size_t i = 0; i < row.size(); ++i) {
        // A copy, so that ASan sees a read past the value.
        const std::vector<char> text(row[i].text.begin(), row[i].text.end());
        CheckValue(relation.columns[i], {text.data(), text.size()});
      }
    }
  });
  return 0;
}

}  // namespace tailrace::fuzz
