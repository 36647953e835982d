#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"
#include "table/database.h"

// How the values of tables are stored in PostgreSQL, and sent to it.

namespace tailrace::postgres {

// As format_type spells it.
[[nodiscard]] std::string_view DeclaredType(table::ValueType type);
[[nodiscard]] table::ValueType TypeOfDeclared(std::string_view declared);

// Whether a column of the value's type gives it back as it is.
[[nodiscard]] bool FitsOwnType(const table::Value& value);
// An expression for the text of the column's values.
[[nodiscard]] std::string TextSql(const table::Column& column);

// Writes values as the server reads them in a column of the given type.
class InputWriter {
 public:
  // A field of COPY's text format, and the character that ends it.
  void AddField(const table::Value& value, table::ValueType column, char end, Buffer& out);
  // An element of an array of text, which is begun if `array` is empty. EndArray ends it.
  void AddElement(const table::Value& value, table::ValueType column, std::string& array);
  static void EndArray(std::string& array) { array += array.empty() ? "{}" : "}"; }

 private:
  [[nodiscard]] std::string_view InputText(const table::Value& value, table::ValueType column);

  Arena arena_;
};

}  // namespace tailrace::postgres
