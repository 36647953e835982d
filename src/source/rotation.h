#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "source/file_mark.h"

namespace tailrace {

// One of the files that have had a followed path, or a copy of one.
struct Generation {
  std::filesystem::path path;  // When it was opened.
  std::shared_ptr<const File> file;
  FileMark mark;

  [[nodiscard]] uint64_t size() const { return file->Status().st_size; }
  [[nodiscard]] uint64_t inode() const { return file->Status().st_ino; }
  [[nodiscard]] bool removed() const { return file->Status().st_nlink == 0; }
  [[nodiscard]] int64_t modified() const;
  [[nodiscard]] bool is(const Generation& other) const;
};

// Finds its way among a file and those that rotation has made of it. Rotation may be going on at
// any moment. Its errors give the cause and the remedy.
class Rotation {
 public:
  explicit Rotation(std::filesystem::path path) : path_(std::move(path)) {}

  // The file that has the path. Each such file is kept open until it is read, so that a reader that
  // is behind still gets it after it has been removed.
  std::optional<Generation> Live();

  // A history in which the rotated files are finished, or those that are older than `before`.
  [[nodiscard]] RotationHistory Past(const std::optional<Generation>& before) const;

  // The file that a position is in, under any name, or a copy of it. A copy that was made before
  // the mark was reached is at its end.
  [[nodiscard]] std::optional<Generation> Find(const FilePosition& position);

  // The oldest file with something unread. Throws if one before it cannot be read.
  [[nodiscard]] std::optional<Generation> Next(const RotationHistory& history);

  // The bytes in files that are kept open, apart from `current`.
  [[nodiscard]] uint64_t BytesHeld(const std::optional<Generation>& current) const;
  void Release(const Generation& finished);

 private:
  struct Entry {
    std::filesystem::path path;
    ino_t inode;
    int64_t modified;
    bool empty;
    bool rotated;     // Its name is that of a rotated file.
    bool compressed;  // Likewise, by its ending.
    std::optional<int> number;

    bool operator==(const Entry& other) const {
      return path == other.path && inode == other.inode && empty == other.empty;
    }
  };

  // The rotated files. With an inode, also that file and any whose name starts with the path's.
  [[nodiscard]] std::vector<Entry> List(ino_t inode) const;
  // Calls `look` with a listing from old to new, and again if names changed meanwhile.
  template <typename Look>
  auto Steadily(ino_t inode, const Look& look) const;

  [[nodiscard]] static std::optional<Generation> FirstUnread(const std::vector<Entry>& entries,
                                                             const RotationHistory& history);
  // Among the rotated files, those that are kept open, and the one that has the path.
  [[nodiscard]] std::optional<Generation> Oldest(const std::vector<Entry>& entries,
                                                 const RotationHistory& history);
  [[nodiscard]] static std::string Obstacle(const std::vector<Entry>& entries,
                                            const RotationHistory& history, const Generation& next);

  std::filesystem::path path_;
  std::deque<Generation> held_;
};

}  // namespace tailrace
