#pragma once

#include <filesystem>
#include <memory>

#include "source/source_type.h"

namespace tailrace {

// The source that `-i` names. "-" is standard input.
[[nodiscard]] std::unique_ptr<SourceType> FileSourceAt(const std::filesystem::path& path);

}  // namespace tailrace
