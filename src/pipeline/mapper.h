#pragma once

#include "config/document.h"
#include "tailrace/mapper.h"

namespace tailrace {

// A pipeline from standard input to standard output, whose one step has the mapper's settings.
// Throws ConfigError if they cannot be read.
[[nodiscard]] config::Document MapperDocument(const MapperConfig& config);

}  // namespace tailrace
