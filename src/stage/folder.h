#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace tailrace::stage {

inline constexpr std::string_view kManifestEnding = ".manifest";

// Throws unless a staged table or file may have this name.
void CheckPlainName(std::string_view name);

// Removes even what has been made read-only. Links are not followed.
void RemoveTree(const std::filesystem::path& path) noexcept;

// The private folder of one run. Names are relative to it, and so are those in messages. No link
// in it is followed, so nothing that the command leaves there leads outside.
class Folder {
 public:
  enum class Kind : uint8_t { kMissing, kFile, kFolder };

  // Makes it in $TMPDIR, with the folders for inputs and outputs.
  Folder();
  ~Folder() { RemoveTree(path_); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  [[nodiscard]] File Create(const std::string& name) const;
  void Write(const std::string& name, std::string_view content) const;

  // These throw at a link, a device or a pipe.
  [[nodiscard]] Kind KindOf(const std::string& name) const;
  [[nodiscard]] std::filesystem::path PathOfFile(const std::string& name) const;
  [[nodiscard]] File Open(const std::string& name) const;
  // In order, and without hidden ones. A missing folder is empty.
  [[nodiscard]] std::vector<std::string> List(const std::string& name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace tailrace::stage
