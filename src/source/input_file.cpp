#include "source/input_file.h"

#include <fcntl.h>

#include "base/fail.h"
#include "source/line_reader.h"
#include "source/message_cutter.h"
#include "source/range_source.h"
#include "source/stream_source.h"
#include "source/text_reader.h"

namespace tailrace {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

bool HasBreaks(std::string_view start) {
  start = start.substr(0, start.find_last_not_of(" \t\r\n") + 1);
  size_t at = start.find('\n');
  if (at == kNotFound) return true;
  while (at != kNotFound && !LineCutter::IsBreak(start, at)) at = start.find('\n', at + 1);
  return at != kNotFound;
}

bool CanBeDivided(const InputFile& input, const SourceContext& context) {
  const struct stat status = input.file.Status();
  // Some files, as in /proc, have data but no size.
  if (!S_ISREG(status.st_mode) || (status.st_size == 0 && !context.has_state)) return false;
  const bool is_converted = context.syntax == Syntax::kCsv || !input.dialect.encoding.empty();
  const FilePosition& position = input.position;
  if (position.has_moved() || position.history) {
    if (is_converted && !position.counts_messages) throw Error(input.Mismatch());
    return !position.counts_messages;
  }
  if (is_converted) return false;

  Buffer head;
  ReadMore(input.file, input.file.Offset(), FileMark::kLongestHead, head);
  const std::string_view start = WithoutByteOrderMark(head.view());
  if (OtherKindOfFile(head.view()) || StartsArray(start, context.syntax).value_or(false))
    return false;
  return context.syntax == Syntax::kLines || HasBreaks(start);
}

}  // namespace

InputFile InputFile::Open(const std::filesystem::path& path, Dialect dialect, int flags) {
  const bool standard = path == "-";
  std::string name = standard ? "<stdin>" : path.string();
  File file(standard ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | flags));
  if (!file.is_open()) Fail<ConfigError>("cannot read {}: {}", name, SystemCause());
  if (S_ISDIR(file.Status().st_mode)) {
    Fail<ConfigError>("cannot read {}: {}", name, SystemCause(EISDIR));
  }
  return {std::move(file), std::move(name), std::move(dialect)};
}

std::string InputFile::Mismatch() const {
  return fmt::format(
      "{} is not the file that was read up to line {}: it was replaced or rewritten. Put that "
      "file back, {}or remove the state folder to start again",
      name, position.lines, position.counts_messages ? "" : "add follow: true if it was rotated, ");
}

std::unique_ptr<Source> ReadFile(InputFile input, const SourceContext& context) {
  if (CanBeDivided(input, context)) return ReadRanges(std::move(input), context);
  return ReadStream(std::move(input), context);
}

}  // namespace tailrace
