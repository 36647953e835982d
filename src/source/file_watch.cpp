#include "source/file_watch.h"

#include <sys/inotify.h>

#include <algorithm>
#include <array>

namespace tailrace {

FileWatch::FileWatch(std::filesystem::path path)
    : path_(std::move(path)), inotify_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {}

bool FileWatch::Arm() {
  const int folder =
      ::inotify_add_watch(descriptor(), FolderOf(path_).c_str(), IN_CREATE | IN_MOVE);
  const bool same_folder = std::exchange(folder_, folder) == folder;
  const int file = ::inotify_add_watch(descriptor(), path_.c_str(), IN_MODIFY);
  if (file < 0 || std::ranges::find(files_, file) != files_.end()) return same_folder;
  files_.push_back(file);
  if (files_.size() > 2) {
    ::inotify_rm_watch(descriptor(), files_.front());
    files_.pop_front();
  }
  return false;
}

void FileWatch::Clear() const {
  std::array<char, 16384> events;
  std::ignore = ::read(descriptor(), events.data(), events.size());
}

std::filesystem::path FolderOf(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

}  // namespace tailrace
