#pragma once

#include <string>

#include "base/buffer.h"

namespace tailrace::http {

// The messages in a request's body, one a line: its JSON value, or each element if it is an array.
// Throws an Error that gives the byte and the cause if it is not JSON.
[[nodiscard]] std::string SplitIntoLines(Buffer body);

}  // namespace tailrace::http
