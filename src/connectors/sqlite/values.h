#pragma once

#include <sqlite3.h>

#include <string_view>

#include "base/arena.h"
#include "table/value.h"

// How values are stored in SQLite. The declared types are part of the format.

namespace tailrace::sqlite {

[[nodiscard]] std::string_view DeclaredType(table::ValueType type);
[[nodiscard]] table::ValueType TypeOfDeclared(std::string_view declared);

// Whether a column of that type holds each value as its text.
[[nodiscard]] bool StoresText(table::ValueType type);
// Whether an INTEGER or a REAL gives that number back.
[[nodiscard]] bool FitsNumeric(std::string_view number);

// The value and the arena must last until the statement is done. Returns SQLite's code.
[[nodiscard]] int Bind(sqlite3_stmt* statement, int index, const table::Value& value,
                       table::ValueType column, Arena& arena);
// Any column can hold any value, so the result may have another type than the column.
[[nodiscard]] table::Value Load(sqlite3_value* value, table::ValueType column, Arena& arena);

// Adds tailrace_text(value, type), which gives a value's text, and the collation tailrace_number.
// No stored definition uses them, so other programs do not need them.
[[nodiscard]] int AddFunctions(sqlite3* database);

}  // namespace tailrace::sqlite
