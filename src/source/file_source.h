#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "base/file.h"
#include "base/stop_signal.h"
#include "source/source.h"

namespace tailrace {

struct ReadLimits {
  size_t chunk_bytes;
  // A longer line is not read to its end, but far enough for the decoder to refuse it.
  size_t message_bytes;
};

struct OpenedSource {
  std::unique_ptr<Source> source;
  std::optional<FileIdentity> identity;
};

// Reads lines from a file or a pipe; "-" is standard input. Once `stop` is raised, the next piece
// is the last. Throws ConfigError if the file cannot be opened.
[[nodiscard]] OpenedSource OpenFileSource(const std::filesystem::path& path, ReadLimits limits,
                                          const StopSignal& stop);

}  // namespace tailrace
