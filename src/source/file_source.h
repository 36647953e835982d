#pragma once

#include <memory>
#include <string>
#include <vector>

#include "source/source_type.h"

namespace tailrace {

// The source that `-i` puts in the place of the pipeline's `own`, whose dialect it keeps.
[[nodiscard]] std::unique_ptr<SourceType> FileSourceAt(std::vector<std::string> paths,
                                                       const SourceType& own);

// Reads the option that gives the separator of CSV.
[[nodiscard]] char ReadSeparator(const config::Node& node);

// Whether a glob of the source would match that file, if it were there.
[[nodiscard]] bool HasGlobFor(const SourceType& source, const std::filesystem::path& path);

}  // namespace tailrace
