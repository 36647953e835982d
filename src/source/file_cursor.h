#pragma once

#include <cstdint>
#include <string>

#include "source/file_mark.h"
#include "source/source.h"

namespace tailrace {

// Makes the buffer's bytes from `begin` on into the input's text, which `input.offset` then places
// in the file. It is given as the place of the buffer.
void FinishLines(Input& input, size_t begin, bool starts_file);

// How far the ordered stage has come in a file.
struct FileCursor {
  std::string name;
  FilePosition position;  // Without a mark, only lines are counted.

  // As Source::Pass, for a piece that ends at the offset `end`.
  void Pass(const Input& input, uint32_t lines, bool whole, uint64_t end);
  [[nodiscard]] Origin Locate(uint64_t line) const;
};

}  // namespace tailrace
