#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include "source/source_type.h"

namespace tailrace {

// Reads a file's lines as they are written, across rotation. A rotated file is left once it has
// been quiet for `rotation_wait` and a newer one has data.
[[nodiscard]] std::unique_ptr<Source> FollowFile(const std::filesystem::path& path,
                                                 std::chrono::milliseconds rotation_wait,
                                                 const SourceContext& context);

}  // namespace tailrace
