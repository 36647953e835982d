#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "base/file.h"

namespace tailrace {

// Appends the next `count` bytes to a buffer that holds the file from `base` on. False if the file
// ends first. Throws the cause.
bool ReadMore(const File& file, uint64_t base, size_t count, Buffer& buffer);

// Makes such a buffer end with the first line feed at or after `from`, and returns the file's
// offset past it. A line longer than `longest` is cut somewhere after that, and has no line feed.
// If the file ends first, the buffer has what there is of the line.
struct LineEnd {
  uint64_t offset;
  bool terminated;
};
LineEnd ReadToLineEnd(const File& file, uint64_t base, size_t from, size_t longest, Buffer& buffer);

}  // namespace tailrace
