#pragma once

#include <deque>
#include <filesystem>

#include "base/file.h"

namespace tailrace {

// A descriptor that becomes readable when a file changes, or one comes or goes in its folder.
// Not every file system tells, so whoever waits for it must also look now and then.
class FileWatch {
 public:
  explicit FileWatch(std::filesystem::path path);

  // Watches the file that now has the path, and still the last that did. False if that is new, and
  // so may have changed unseen.
  [[nodiscard]] bool Arm();
  void Clear() const;
  [[nodiscard]] int descriptor() const { return inotify_.descriptor(); }

 private:
  std::filesystem::path path_;
  File inotify_;
  int folder_ = -1;
  std::deque<int> files_;
};

// The folder that holds a file, which is "." for a bare name.
[[nodiscard]] std::filesystem::path FolderOf(const std::filesystem::path& file);

}  // namespace tailrace
