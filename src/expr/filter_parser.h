#pragma once

#include <string>
#include <string_view>

#include "expr/condition.h"
#include "tailrace/error.h"

namespace tailrace::expr {

class SyntaxError : public Error {
 public:
  SyntaxError(const std::string& cause, size_t offset) : Error(cause), offset_(offset) {}

  // The cause with its position, and under it, if `quote`, the text with a caret.
  [[nodiscard]] std::string Explain(std::string_view text, bool quote) const;

 private:
  size_t offset_;
};

// Data Transfer's filter grammar, with back quotes for any column name. Throws SyntaxError.
[[nodiscard]] Conjunction ParseFilter(std::string_view text);

}  // namespace tailrace::expr
