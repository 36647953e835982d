#pragma once

#include <string_view>

#include "expr/syntax_error.h"
#include "expr/tree.h"

namespace tailrace::expr {

// Data Transfer's filter grammar, with back quotes for any column name. Gives an AND of terms, or
// the constant true for an empty text, and adds their columns to the expression's inputs. Throws
// SyntaxError.
[[nodiscard]] Node ParseFilter(std::string_view text, Expression& expression);

}  // namespace tailrace::expr
