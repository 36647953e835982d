#pragma once

#include <string_view>

namespace tailrace::kernels {

[[nodiscard]] bool IsUtf8(std::string_view text);

}  // namespace tailrace::kernels
