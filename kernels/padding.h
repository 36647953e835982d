#pragma once

#include <cstddef>

namespace tailrace::kernels {

// Kernels work in whole vectors. Where a contract says "padded", this many bytes after the end
// must be readable (for an input) or writable (for an output). Their content does not matter.
inline constexpr size_t kPadding = 128;

}  // namespace tailrace::kernels
