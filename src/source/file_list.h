#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tailrace {

struct ListedFile {
  std::filesystem::path path;
  std::string name;  // Relative to the list's folder, and so the same wherever a run starts.
};

// Paths and globs. "-" is standard input.
struct FileList {
  std::filesystem::path folder;
  std::vector<std::string> entries;

  [[nodiscard]] std::filesystem::path PathOf(const std::string& entry) const {
    return entry == "-" ? std::filesystem::path(entry) : folder / entry;
  }
  // A file that has the very name is not a glob.
  [[nodiscard]] bool IsGlob(const std::string& entry) const;
  [[nodiscard]] bool is_one_file() const { return entries.size() == 1 && !IsGlob(entries.front()); }

  // Whether a glob would match that file, if it were there.
  [[nodiscard]] bool Matches(const std::filesystem::path& path) const;

  // In the order of reading. If `strict`, throws ConfigError for a glob that matches nothing.
  [[nodiscard]] std::vector<ListedFile> Expand(bool strict) const;
};

}  // namespace tailrace
