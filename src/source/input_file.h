#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "source/file_mark.h"
#include "source/source_type.h"

namespace tailrace {

// A file or a pipe that is about to be read to its end.
struct InputFile {
  File file;
  std::string name;
  Dialect dialect;
  FilePosition position;
  uint64_t bytes_after = 0;  // In the files that are read after it.

  // "-" is standard input. Throws ConfigError.
  [[nodiscard]] static InputFile Open(const std::filesystem::path& path, Dialect dialect,
                                      int flags = 0);

  // Why it cannot go on from `position`.
  [[nodiscard]] std::string Mismatch() const;
};

// Reads it in parallel if it can be divided unread, and else in order.
[[nodiscard]] std::unique_ptr<Source> ReadFile(InputFile input, const SourceContext& context);

}  // namespace tailrace
