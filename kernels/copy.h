#pragma once

#include <span>
#include <string_view>

namespace tailrace::kernels {

// Writes the spans one after another and returns the end of the output.
// Every span, even an empty one, and the output are padded. No span overlaps the output.
char* CopySpans(std::span<const std::string_view> spans, char* out);

}  // namespace tailrace::kernels
