#include "source/range_source.h"

#include <algorithm>

#include "base/fail.h"
#include "source/file_cursor.h"
#include "source/line_reader.h"

namespace tailrace {
namespace {

constexpr size_t kUsualOverhang = 2048;

FileCursor Resume(const File& file, std::string name, const SourceContext& context) {
  if (!context.has_state) return {std::move(name)};
  FilePosition position = FilePosition::Parse(context.saved);
  const bool has_read = position.mark && position.mark->offset > 0;
  if (has_read ? !position.mark->Matches(file) : position.history.has_value()) {
    Fail(
        "{} is not the file that was read up to line {}: it was replaced or rewritten. Put that "
        "file back, add follow: true if it was rotated, or remove the state folder to start again",
        name, position.lines);
  }
  if (!has_read) position.mark = FileMark::StartOf(file);
  position.inode = file.Status().st_ino;
  return {std::move(name), std::move(position)};
}

class RangeSource final : public Source {
 public:
  RangeSource(File file, std::string name, const SourceContext& context)
      : file_(std::move(file)),
        context_(context),
        cursor_(Resume(file_, std::move(name), context)),
        // Standard input may have been read from already.
        first_(context.has_state ? cursor_.position.mark->offset
                                 : std::max<off_t>(::lseek(file_.descriptor(), 0, SEEK_CUR), 0)),
        end_(std::max<uint64_t>(file_.Status().st_size, first_)),
        next_(first_) {
    if (context.has_state) PublishLag();
  }

  [[nodiscard]] bool blocks() const override { return false; }
  [[nodiscard]] std::optional<uint64_t> size() const override { return end_ - first_; }
  [[nodiscard]] std::optional<FileIdentity> identity() const override {
    return FileIdentity::Of(file_.Status());
  }

  void Claim(Input& input) override {
    input.offset = std::exchange(next_, next_ + context_.limits.chunk_bytes);
    input.last = next_ >= end_ || context_.runtime.stop.raised();
  }

  // Leaves the offset at which the piece ends as its detail.
  void Load(Input& input) const override {
    const uint64_t base = input.offset;
    const size_t range = std::min(base + context_.limits.chunk_bytes, end_) - base;
    if (range == 0) return;
    Buffer& buffer = input.buffer;
    try {
      ReadMore(file_, base, range + kUsualOverhang, buffer);
      if (buffer.size() < range) Fail("the file became shorter while it was read");
      size_t begin = 0;
      if (base > first_) {
        begin = buffer.view().substr(0, range).find('\n') + 1;
        if (begin == 0) return;
      }
      input.detail =
          ReadToLineEnd(file_, base, range, context_.limits.message_bytes, buffer).offset;
      FinishLines(input, begin, base == (context_.has_state ? 0 : first_));
    } catch (const Error& error) {
      input.error = error.what();
    }
  }

  void Pass(const Input& input, uint32_t lines, bool whole) override {
    if (const auto* end = std::any_cast<uint64_t>(&input.detail)) {
      cursor_.Pass(input, lines, whole, *end);
    }
  }

  [[nodiscard]] std::optional<Position> Reached() override {
    return Position{.saved = cursor_.position.Json()};
  }

  void Confirm(const Position& /*position*/) override {
    if (context_.has_state) PublishLag();
  }

  [[nodiscard]] Origin Locate(const Input& /*input*/, uint32_t line) const override {
    return cursor_.Locate(line);
  }

 private:
  void PublishLag() const {
    const uint64_t lag = end_ - std::min(end_, cursor_.position.mark->offset);
    context_.runtime.monitor.Set(Monitor::Gauge::kLagBytes, static_cast<double>(lag));
  }

  File file_;
  const SourceContext& context_;
  FileCursor cursor_;
  uint64_t first_;
  uint64_t end_;
  uint64_t next_;
};

}  // namespace

std::unique_ptr<Source> ReadRanges(File file, std::string name, const SourceContext& context) {
  return std::make_unique<RangeSource>(std::move(file), std::move(name), context);
}

}  // namespace tailrace
