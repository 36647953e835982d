#pragma once

#include <string>
#include <string_view>

namespace tailrace::stage {

// The name that Keboola gives an output's column: ASCII letters, digits and inner underscores.
// It is empty if the name has nothing that can be spelt so.
[[nodiscard]] std::string StorageName(std::string_view name);

}  // namespace tailrace::stage
