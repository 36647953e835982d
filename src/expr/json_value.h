#pragma once

#include <string_view>

#include "expr/context.h"
#include "expr/value.h"

namespace tailrace::expr {

// A record's value, from valid, padded JSON, which must outlive it. Fractions become decimals. Of
// members with one name, the last value counts, in the first one's place.
[[nodiscard]] Value FromJson(std::string_view json, Context& context);

// Writes a value as a record holds it: compact, with decimals as they are spelt, floats as Python
// prints them or else null, times in ISO form, and bytes as text.
void WriteJson(Value value, TextBuilder& out, bool ascii = false);

}  // namespace tailrace::expr
