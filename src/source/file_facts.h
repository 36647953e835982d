#pragma once

#include <filesystem>
#include <memory>

#include "model/whereabouts.h"
#include "source/file_mark.h"

namespace tailrace {

// Of a file that is read on from that position. Null unless it is a regular one.
[[nodiscard]] std::shared_ptr<const FileFacts> FactsOfFile(const std::filesystem::path& path,
                                                           const FilePosition& position);

}  // namespace tailrace
