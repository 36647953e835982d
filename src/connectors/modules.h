#pragma once

#include <string_view>

namespace tailrace {

// The address of something in a module, which then stays loaded for good. Throws if it cannot be
// loaded.
[[nodiscard]] void* LoadSymbol(std::string_view module, const char* name);

}  // namespace tailrace
