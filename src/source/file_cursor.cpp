#include "source/file_cursor.h"

#include <fmt/core.h>

#include "base/lines.h"

namespace tailrace {

void FinishLines(Input& input, size_t begin, bool starts_file) {
  Buffer& buffer = input.buffer;
  if (starts_file && buffer.view().substr(begin).starts_with("\ufeff")) begin += 3;
  input.unterminated = buffer.size() > begin && !buffer.view().ends_with('\n');
  if (input.unterminated) buffer.Append("\n");
  input.text = buffer.view().substr(begin);
  input.offset += begin;
}

void FileCursor::Pass(const Input& input, uint32_t lines, bool whole, uint64_t end) {
  position.lines += lines;
  if (!position.mark || lines == 0) return;
  std::string_view bytes = input.text;
  if (!whole) bytes = bytes.substr(0, StartOfLine(bytes, lines));
  if (bytes.size() < input.text.size() || !input.unterminated) {
    position.mark->Advance(input.offset + bytes.size(), bytes);
  } else if (bytes.remove_suffix(1); input.offset + bytes.size() == end) {
    position.mark->Advance(end, bytes);
    --position.lines;  // It is counted when its line feed comes.
  } else {
    position.mark->Advance(end, {});  // The last line was too long to be read whole.
  }
}

Origin FileCursor::Locate(uint64_t line) const {
  const std::string place = fmt::format("{}:{}", name, position.lines + line + 1);
  return {place, place, /*is_line=*/true};
}

}  // namespace tailrace
