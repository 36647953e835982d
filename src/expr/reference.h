#pragma once

#include <string>

namespace tailrace::expr {

// The function table as a page of Markdown.
[[nodiscard]] std::string FunctionReference();

}  // namespace tailrace::expr
