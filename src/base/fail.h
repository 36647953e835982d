#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "tailrace/error.h"

namespace tailrace {

// Throws the cause alone. Whoever catches it knows the place, and adds it.
template <typename Exception = Error, typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> cause, Args&&... args) {
  throw Exception(fmt::format(cause, std::forward<Args>(args)...));
}

[[nodiscard]] inline std::string SystemCause(int code = errno) {
  return std::generic_category().message(code);
}

}  // namespace tailrace
