#pragma once

#include <memory>
#include <string>

#include "source/source_type.h"

namespace tailrace {

// A pipe or a terminal. A piece goes on as soon as it has a whole line and nothing more is waiting.
[[nodiscard]] std::unique_ptr<Source> ReadStream(File file, std::string name,
                                                 const SourceContext& context);

}  // namespace tailrace
