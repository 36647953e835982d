#pragma once

#include <string_view>

#include "expr/condition.h"
#include "expr/syntax_error.h"

namespace tailrace::expr {

// Data Transfer's filter grammar, with back quotes for any column name. Throws SyntaxError.
[[nodiscard]] Conjunction ParseFilter(std::string_view text);

}  // namespace tailrace::expr
