#pragma once

#include <memory>
#include <string>

#include "source/source_type.h"

namespace tailrace {

// A regular file is cut at fixed offsets, and each piece is the lines that follow a line feed in
// its range. Claiming one is then arithmetic, and workers read in parallel. Throws if the saved
// position is in other data.
[[nodiscard]] std::unique_ptr<Source> ReadRanges(File file, std::string name,
                                                 const SourceContext& context);

}  // namespace tailrace
