#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

namespace tailrace {

// A file as a source found it.
struct FileFacts {
  std::filesystem::path path;  // Absolute.
  uint64_t size = 0;
  uint64_t inode = 0;
  int64_t modified = 0;                // In milliseconds since 1970.
  std::function<uint32_t()> checksum;  // Its CRC-32, which the first call works out.
  // Where this run began in it.
  uint64_t first_line = 0;
  uint64_t first_byte = 0;
};

// Where a chunk stands in its feed. The counts hold only if one worker gets all chunks.
struct Whereabouts {
  std::shared_ptr<const FileFacts> file;  // Null for a pipe or a service.
  std::string_view text;
  uint32_t lines = 0;
  std::vector<uint32_t> line_starts;  // Empty until they are needed.
  uint64_t lines_in_run = 0;          // Before the chunk.
  uint64_t lines_in_file = 0;
  uint64_t bytes_in_file = 0;
  int64_t read_at = 0;  // In milliseconds since 1970.
};

}  // namespace tailrace
