#pragma once

#include <filesystem>
#include <string_view>

namespace tailrace {

// Makes the file's name, and those of the folders above it, survive a power cut.
void SyncFolders(const std::filesystem::path& file);

// After a crash at any point, the file holds either its old content or this.
void ReplaceFile(const std::filesystem::path& path, std::string_view content);

}  // namespace tailrace
