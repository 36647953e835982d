#include "sink/file_lengths.h"

#include <unistd.h>

#include "base/fail.h"

namespace tailrace {

void FileLengths::CutBack(bool accept_shorter, const Monitor& monitor) {
  for (auto& [path, length] : synced) {
    std::error_code missing;
    const uint64_t found = std::filesystem::file_size(path, missing);
    const uint64_t size = missing ? 0 : found;
    if (size > length) {
      if (::truncate(path.c_str(), static_cast<off_t>(length)) != 0) {
        Fail("cannot cut {} back to the checkpoint: {}", path.string(), SystemCause());
      }
      monitor.Info(fmt::format("cut the {} bytes that follow the checkpoint off {}", size - length,
                               path.string()));
    }
    if (missing && length == 0 && interrupted && !accept_shorter) {
      Fail<ConfigError>(
          "{} is missing, and the last run may have left lines in it that are written again or are "
          "out of date.\n  Put it back, or if nothing has read it, run once with --accept-changes",
          path.string());
    }
    if (size >= length) continue;
    if (!accept_shorter) {
      Fail<ConfigError>(
          "{} {}, but held {} bytes at the last checkpoint, and they will not be written again.\n"
          "  Put it back, or if you have moved it on purpose, run once with --accept-changes",
          path.string(), missing ? "is missing" : fmt::format("holds {} bytes", size), length);
    }
    length = size;
  }
}

}  // namespace tailrace
