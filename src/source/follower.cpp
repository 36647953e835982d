#include "source/follower.h"

#include "base/fail.h"
#include "source/file_cursor.h"
#include "source/line_reader.h"
#include "source/message_cutter.h"
#include "source/text_reader.h"

namespace tailrace {

Follower::Follower(const std::filesystem::path& path, std::chrono::milliseconds rotation_wait,
                   const SourceContext& context)
    : path_(path), rotation_wait_(rotation_wait), context_(context), rotation_(path) {
  if (const std::optional<Generation> live = rotation_.Live()) {
    first_identity_ = FileIdentity::Of(live->file->Status());
    first_size_ = live->size();
  }

  FilePosition saved = FilePosition::Parse(context.saved);
  if (saved.counts_messages && saved.has_moved()) {
    Fail<ConfigError>("cannot follow {}: what was read of it was not plain lines. Remove follow",
                      path.string());
  }
  if (!saved.history && saved.mark && saved.mark->offset == 0) saved = {};
  std::optional<Generation> found;
  if (saved.mark) {
    found = rotation_.Find(saved);
    // With nothing of it delivered, its first line may have been mended.
    if (!found && (saved.mark->offset > 0 || !IsNextLive(*saved.history))) {
      Fail(
          "{} is not the file that was read up to line {}, and that file is not in its folder, so "
          "what followed may be lost. Put it back there, decompressed, or remove the state folder "
          "to start again",
          path.string(), saved.lines);
    }
  }
  history_ = saved.history ? *saved.history : rotation_.Past(found);
  Enter(found, /*keeps_lines=*/true);
}

bool Follower::IsNextLive(const RotationHistory& history) {
  const std::optional<Generation> next = rotation_.Next(history);
  return next && next->path == path_;
}

Follower::Step Follower::Read(Input& input) {
  if (!current_) {
    WarnOfLateWrites();
    std::optional<Generation> next = rotation_.Next(history_);
    if (!next) return Step::kAtEnd;
    Enter(std::move(next), /*keeps_lines=*/false);
  }
  const Lines lines = ReadLines(input, /*to_the_end=*/false);
  if (lines == Lines::kChanged) FindCopy();
  return lines == Lines::kNone ? LeaveIfRotated(input) : Step::kMoved;
}

Follower::Lines Follower::ReadLines(Input& input, bool to_the_end) {
  const File& file = *current_->file;
  FileMark& mark = current_->mark;
  Buffer& buffer = input.buffer;
  const uint64_t size = current_->size();
  ReadMore(file, mark.offset, context_.limits.chunk_bytes, buffer);
  if (mark.offset == 0) RequireLines(buffer.view());
  const size_t last = buffer.view().rfind('\n');
  const LineEnd end = ReadToLineEnd(file, mark.offset, last == std::string_view::npos ? 0 : last,
                                    context_.limits.message_bytes, buffer);
  // Only afterwards is it certain that these bytes follow those that were read before.
  if (!mark.Matches(file)) {
    buffer.Resize(0);
    return Lines::kChanged;
  }
  if (std::exchange(size_seen_, size) != size) quiet_since_.reset();
  if (buffer.size() == 0 || !(end.terminated || to_the_end)) {
    buffer.Resize(0);
    return Lines::kNone;
  }
  if (mark.offset == 0) {
    // Until now, only part of the first line may have been there.
    mark.head = FileMark::HeadOf(buffer.view().substr(0, FileMark::kLongestHead));
    Enter(current_, /*keeps_lines=*/false);
  }
  input.offset = mark.offset;
  mark.Advance(end.offset, input.offset + buffer.size() == end.offset ? buffer.view() : "");
  FinishLines(input, 0, input.offset == 0);
  return Lines::kRead;
}

void Follower::RequireLines(std::string_view start) const {
  const bool is_array = StartsArray(WithoutByteOrderMark(start), context_.syntax).value_or(false);
  if (const auto kind = is_array ? "one array of messages" : OtherKindOfFile(start)) {
    Fail("cannot follow {}, which is {}. Remove follow, or write one message a line in UTF-8",
         current_->path.string(), *kind);
  }
}

Follower::Step Follower::LeaveIfRotated(Input& input) {
  WarnOfLateWrites();
  std::optional<Generation> live = rotation_.Live();
  if (live && live->is(*current_)) {
    // Part of a first line is too little to notice a truncation by.
    if (offset() == 0) Enter(std::nullopt, /*keeps_lines=*/false);
    return Step::kAtEnd;
  }
  const bool removed = current_->removed();
  if (removed && live && current_->mark.Matches(*live->file)) {
    // A longer copy took its place, as when an editor saves it.
    live->mark = current_->mark;
    rotation_.Release(*current_);
    Enter(live, /*keeps_lines=*/true);
    return Step::kMoved;
  }

  RotationHistory history = history_;
  history.Add({current_->mark, current_->modified(), current_->inode()});
  rotation_.Release(*current_);
  // Until a newer file has data, the writer may not have moved on at all.
  const std::optional<Generation> next = rotation_.Next(history);
  if (!next && !removed) return Step::kAtEnd;
  if (!HasSettled(next)) return Step::kSettling;
  if (ReadLines(input, /*to_the_end=*/true) == Lines::kNone) {
    history_ = std::move(history);
    previous_ = current_;
    Enter(std::nullopt, /*keeps_lines=*/false);
  }
  return Step::kMoved;
}

bool Follower::HasSettled(const std::optional<Generation>& next) {
  if (!quiet_since_) quiet_since_ = Clock::now();
  if (Clock::now() - *quiet_since_ >= rotation_wait_) return true;
  // A rotation that lies in the past is not waited for again.
  if (!next) return false;
  const std::chrono::nanoseconds modified(std::max(current_->modified(), next->modified()));
  return std::chrono::system_clock::now().time_since_epoch() - modified >= rotation_wait_;
}

void Follower::FindCopy() {
  std::optional<Generation> copy = rotation_.Find(position());
  if (!copy && size_seen_ > offset()) {
    Fail(
        "the file was truncated or rewritten before its last {} bytes were read, and its folder "
        "has no copy. Put one there as {}.1, or remove the state folder to start again",
        size_seen_ - offset(), path_.filename().string());
  }
  if (!copy) {
    context_.runtime.monitor.Warn(fmt::format(
        "{} was truncated or rewritten, and its folder has no copy. Reading it from the start",
        current_->path.string()));
  }
  Enter(copy, /*keeps_lines=*/copy.has_value());
}

void Follower::Enter(std::optional<Generation> generation, bool keeps_lines) {
  current_ = std::move(generation);
  size_seen_ = current_ ? current_->size() : 0;
  quiet_since_.reset();
  start_ = std::make_shared<Start>(current_ ? current_->path : path_, position(), keeps_lines);
}

void Follower::WarnOfLateWrites() {
  if (!previous_) return;
  if (previous_->size() <= previous_->mark.offset) {
    // While it is open, its space is not freed.
    if (previous_->removed()) previous_.reset();
    return;
  }
  context_.runtime.monitor.Warn(
      fmt::format("a rotated file of {} got more data after it was left, which is not read. Raise "
                  "source.rotation_wait_ms",
                  path_.string()));
  previous_.reset();
}

FilePosition Follower::position() const {
  if (!current_) return {.history = history_};
  return {.mark = current_->mark, .inode = current_->inode(), .history = history_};
}

uint64_t Follower::BytesAhead() {
  std::ignore = rotation_.Live();
  const uint64_t size = current_ ? current_->size() : 0;
  return size - std::min(size, offset()) + rotation_.BytesHeld(current_);
}

bool Follower::has_caught_up() const {
  return current_ && FileIdentity::Of(current_->file->Status()) == first_identity_ &&
         offset() >= first_size_;
}

}  // namespace tailrace
