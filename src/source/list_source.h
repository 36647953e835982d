#pragma once

#include <memory>
#include <vector>

#include "source/file_list.h"
#include "source/source_type.h"

namespace tailrace {

// Reads files one after another, each through a source of its own that is open only for its turn.
// Throws if one cannot be read, or if going on from the saved position would change their order.
[[nodiscard]] std::unique_ptr<Source> ReadFiles(std::vector<ListedFile> files, Dialect dialect,
                                                const SourceContext& context);

}  // namespace tailrace
