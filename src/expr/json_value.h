#pragma once

#include <optional>
#include <string_view>

#include "expr/context.h"
#include "expr/value.h"

namespace tailrace::expr {

// A record's value, from valid, padded JSON, which must outlive it. Fractions become decimals. Of
// members with one name, the last value counts, in the first one's place.
[[nodiscard]] Value FromJson(std::string_view json, Context& context);

// As Python's json.loads reads a padded text: fractions are floats, and so are NaN and Infinity.
// Unless it is `strict`, a string may hold control characters as they are.
[[nodiscard]] Value LoadJson(std::string_view text, bool strict, Context& context);

// Writes a value as a record holds it: compact, with decimals as they are spelt, floats as Python
// prints them or else null, times in ISO form, and bytes as text.
void WriteJson(Value value, TextBuilder& out, bool ascii = false);

// The options of Python's json.dumps.
struct JsonStyle {
  std::string_view comma = ",";
  std::string_view colon = ":";
  std::optional<std::string_view> indent;
  bool ascii = false;
  bool sort_keys = false;
  bool skip_keys = false;
  bool allow_nan = true;
  // What to write in place of a value that JSON has no type for.
  Value (*stand_in)(Value value, Context& context) = nullptr;
};

void DumpJson(Value value, const JsonStyle& style, TextBuilder& out);

}  // namespace tailrace::expr
