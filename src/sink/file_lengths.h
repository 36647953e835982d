#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>

#include "service/monitor.h"

namespace tailrace {

// How much of each output file is durable. A restart cuts the files back to that.
struct FileLengths {
  std::map<std::filesystem::path, uint64_t> synced;  // By absolute path.
  // The last run did not end at a checkpoint, so the files may hold output that must not stay.
  bool interrupted = false;
  // Told of a file before its first write, which may come long before a checkpoint.
  std::function<void(const std::filesystem::path&, uint64_t length)> on_new_file;

  // Told once a file's length has been reset, since another file has taken its path.
  std::function<void()> on_rotation;

  // Throws ConfigError if a file has become shorter or cannot be cut back, unless that is accepted.
  void CutBack(bool accept_shorter, const Monitor& monitor);
};

}  // namespace tailrace
