#pragma once

#include <string_view>

namespace tailrace::kernels {

[[nodiscard]] bool IsUtf8(std::string_view text);

// Copies valid JSON without the white space between its tokens, and returns the copy's end.
// `out` is padded, and does not overlap it.
[[nodiscard]] char* Minify(std::string_view json, char* out);

}  // namespace tailrace::kernels
