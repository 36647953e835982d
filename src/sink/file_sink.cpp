#include "sink/file_sink.h"

#include <sys/resource.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/fail.h"
#include "sink/line_style.h"

namespace tailrace {
namespace {

// Less than this is gathered, since a system call would cost more than the copy.
constexpr size_t kWorthWriting = size_t{32} << 10;
constexpr size_t kMostPending = size_t{8} << 20;

size_t SpareDescriptors() {
  constexpr rlim_t kForOthers = 16;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::max(limit.rlim_cur, kForOthers + 1) - kForOthers;
}

}  // namespace

FileSink::FileSink(PathTemplate path, const SinkContext& context)
    : path_(std::move(path)),
      taken_(context.taken),
      mode_{context.keeps_content, context.lengths, context.style != nullptr && context.style->csv},
      most_open_(std::min(context.open_files, SpareDescriptors())),
      by_shard_(path_.name().Has(NameTemplate::Name::kShard)) {
  if (!path_.name().is_fixed()) return;
  try {
    only_ = &TargetAt(path_.Expand({}, kNoShard));
  } catch (const Error& error) {
    throw ConfigError(error.what());
  }
}

void FileSink::Write(std::span<const Message> messages) {
  if (only_ == nullptr) {
    for (const Message& message : messages) Append(TargetOf(message), message.bytes);
  } else if (!messages.empty()) {
    const std::string_view last = messages.back().bytes;
    Append(*only_, {messages.front().bytes.data(), last.data() + last.size()});
  }
}

FileSink::Target& FileSink::TargetOf(const Message& message) {
  Target*& target = known_[message.destination->hash + (by_shard_ ? message.shard : 0)];
  if (target == nullptr) target = &TargetAt(path_.Expand(*message.destination, message.shard));
  return *target;
}

FileSink::Target& FileSink::TargetAt(const PathTemplate::Expansion& expansion) {
  const auto& [path, values] = expansion;
  const auto [entry, is_new] =
      targets_.try_emplace(path, Target{OutputFile(path, mode_), values, {}});
  Target& target = entry->second;
  if (target.values != values) {
    Fail(
        "cannot write {}: two different names give this path. Put a / between the names in the "
        "sink's path",
        path.string());
  }
  // Opened now, so that a refusal comes before any later message is written.
  if (is_new) OpenTarget(target);
  return target;
}

void FileSink::OpenTarget(Target& target) {
  if (target.file.is_open()) return;
  if (open_.size() == most_open_) {
    Target* oldest = open_.front();
    open_.pop_front();
    oldest->file.Close();
  }
  target.file.Open(taken_);
  open_.push_back(&target);
}

void FileSink::Append(Target& target, std::string_view lines) {
  if (lines.size() >= kWorthWriting) {
    WritePending(target);
    WriteNow(target, lines);
    return;
  }
  if (!std::exchange(target.waiting, true)) waiting_.push_back(&target);
  const size_t capacity = target.pending.capacity();
  target.pending += lines;
  buffer_bytes_ += target.pending.capacity() - capacity;
  if (target.pending.size() >= kWorthWriting) WritePending(target);
  if (buffer_bytes_ > kMostPending) Flush();
}

void FileSink::WritePending(Target& target) {
  if (target.pending.empty()) return;
  try {
    WriteNow(target, target.pending);
  } catch (const Error&) {
    // Some of it may be in the file, and must not be written again.
    target.pending.clear();
    throw;
  }
  target.pending.clear();
}

void FileSink::WriteNow(Target& target, std::string_view lines) {
  if (!std::exchange(target.unsynced, true)) {
    unsynced_.push_back(&target);
    target.file.NoticeRotation();
    if (!target.file.is_open()) std::erase(open_, &target);
  }
  OpenTarget(target);
  target.file.Write(lines);
}

void FileSink::Flush() {
  // One file's failure must not cost the others their lines.
  std::exception_ptr failure;
  for (Target* target : std::exchange(waiting_, {})) {
    try {
      WritePending(*target);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
    target->waiting = false;
    target->pending.shrink_to_fit();
  }
  buffer_bytes_ = 0;
  if (failure) std::rethrow_exception(failure);
}

void FileSink::Sync() {
  Flush();
  for (Target* target : std::exchange(unsynced_, {})) {
    OpenTarget(*target);
    target->file.Sync();
    target->unsynced = false;
  }
}

void FileSink::Close(bool complete) {
  Flush();
  if (only_ != nullptr && complete) WriteNow(*only_, {});
  for (Target* target : std::exchange(open_, {})) target->file.Close();
}

}  // namespace tailrace
