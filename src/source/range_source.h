#pragma once

#include <memory>

#include "source/input_file.h"

namespace tailrace {

// A regular file is cut at fixed offsets, and each piece is the messages that follow a break in its
// range. Claiming one is then arithmetic, and workers read in parallel. Throws if the saved
// position is in other data.
[[nodiscard]] std::unique_ptr<Source> ReadRanges(InputFile input, const SourceContext& context);

}  // namespace tailrace
