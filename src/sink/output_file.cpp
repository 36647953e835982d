#include "sink/output_file.h"

#include <fcntl.h>

#include <algorithm>

#include "base/durable.h"
#include "base/fail.h"

namespace tailrace {
namespace {

constexpr size_t kBlockSize = size_t{16} << 10;

// Finds where lines end, in text that comes in pieces from the start of one.
struct QuotedLines {
  uint64_t seen = 0;
  uint64_t first_end = 0;
  uint64_t last_end = 0;
  bool quoted = false;

  void Add(std::string_view text) {
    for (const char c : text) {
      ++seen;
      if (c == '"') quoted = !quoted;
      if (c != '\n' || quoted) continue;
      if (first_end == 0) first_end = seen;
      last_end = seen;
    }
  }
};

}  // namespace

void OutputFile::Open(TakenFiles& taken) {
  const bool creates = !opened_before_ && !is_standard() && ::access(path_.c_str(), F_OK) != 0;
  if (is_standard()) {
    file_ = File(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else {
    std::error_code ignored;  // Opening reports it.
    if (!opened_before_) std::filesystem::create_directories(path_.parent_path(), ignored);
    const int how = (opened_before_ ? 0 : O_CREAT) | (opened_before_ || is_synced() ? O_APPEND : 0);
    file_ = File(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | how, 0666));
  }
  if (!file_.is_open()) FailWrite(SystemCause());
  if (opened_before_) return;

  const struct stat status = file_.Status();
  if (const std::optional<FileIdentity> identity = FileIdentity::Of(status)) {
    // A new file can get the inode of an old checkpoint, or of an input that was rotated away.
    if (creates || rotated_) taken.erase(*identity);
    const auto [entry, is_new] = taken.emplace(*identity, "the output " + path_.string());
    if (!is_new) {
      file_.Close();
      FailWrite(fmt::format("it is the same file as {}. Choose another path", entry->second));
    }
    if (!is_standard()) {
      identity_ = identity;
      Adopt(status.st_size);
    }
  }
  opened_before_ = true;
}

// Decides what becomes of the content that a regular file has.
void OutputFile::Adopt(uint64_t size) {
  name_is_synced_ = false;
  uint64_t kept = mode_.appends || rotated_ ? WholeLines(size) : 0;
  if (mode_.quotes_lines && kept > 0 && kept < size) kept = WholeQuotedLines(/*only_first=*/false);
  is_empty_ = kept == 0;
  if (std::exchange(rotated_, false) && synced_length_ != nullptr) {
    *synced_length_ = kept;
    mode_.lengths->on_rotation();
  } else if (mode_.lengths != nullptr) {
    const auto [entry, is_new] = mode_.lengths->synced.try_emplace(NormalPath(path_), kept);
    synced_length_ = &entry->second;
    if (!is_new) {
      synced_size_ = size;
      is_empty_ = size == 0;
      return;
    }
    mode_.lengths->on_new_file(entry->first, kept);
  }
  synced_size_ = kept;
  holds_old_content_ = !is_synced() && size > 0;
  if (is_synced() && kept < size) Cut(kept);
}

// A run that was killed may have left part of a line.
uint64_t OutputFile::WholeLines(uint64_t size) const {
  const File reader(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  std::string block(kBlockSize, '\0');
  while (size > 0) {
    const size_t count = std::min<uint64_t>(size, block.size());
    size -= count;
    if (::pread(reader.descriptor(), block.data(), count, static_cast<off_t>(size)) < 0) {
      FailWrite("its end cannot be read");
    }
    if (const size_t whole = block.rfind('\n', count - 1) + 1; whole > 0) return size + whole;
  }
  return 0;
}

// Only the start of the file tells whether a byte lies between quotes.
uint64_t OutputFile::WholeQuotedLines(bool only_first) const {
  const File reader(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  std::string block(kBlockSize, '\0');
  QuotedLines lines;
  while (!only_first || lines.first_end == 0) {
    const ssize_t count = ::read(reader.descriptor(), block.data(), block.size());
    if (count < 0) FailWrite("it cannot be read");
    if (count == 0) return lines.last_end;
    lines.Add({block.data(), static_cast<size_t>(count)});
  }
  return lines.first_end;
}

std::string OutputFile::FirstRecord() const {
  if (is_stream() || is_empty_) return {};
  std::string line(WholeQuotedLines(/*only_first=*/true), '\0');
  const File reader(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (line.empty() || ::read(reader.descriptor(), line.data(), line.size()) != std::ssize(line)) {
    FailWrite("its first line cannot be read");
  }
  return line;
}

void OutputFile::Cut(uint64_t size) const {
  if (::ftruncate(file_.descriptor(), static_cast<off_t>(size)) != 0) FailWrite(SystemCause());
}

void OutputFile::Write(std::string_view lines) {
  if (std::exchange(holds_old_content_, false)) Cut(0);
  if (is_empty_) WriteWhole(header_);
  WriteWhole(lines);
}

void OutputFile::WriteWhole(std::string_view lines) {
  if (lines.empty()) return;
  const size_t done = file_.Write(lines);
  if (done == lines.size()) {
    is_empty_ = false;
    return;
  }
  const std::string cause =
      errno == EPIPE ? "the reader closed the pipe (broken pipe)" : SystemCause();
  RemoveTornLine(lines.substr(0, done));
  FailWrite(cause);
}

void OutputFile::Sync() {
  if (!file_.Sync()) FailWrite(SystemCause());
  if (!std::exchange(name_is_synced_, true)) SyncFolders(path_);
  const struct stat status = file_.Status();
  if (identity_ && status.st_nlink == 0) FailWrite("it was removed while it was being written");
  synced_size_ = status.st_size;
  if (synced_length_ != nullptr) *synced_length_ = synced_size_;
}

void OutputFile::NoticeRotation() {
  struct stat status = {};
  if (!identity_ || !is_synced()) return;
  if (::stat(path_.c_str(), &status) == 0 && FileIdentity::Of(status) == identity_ &&
      static_cast<uint64_t>(status.st_size) >= synced_size_) {
    return;
  }
  Close();
  opened_before_ = false;
  rotated_ = true;
}

void OutputFile::RemoveTornLine(std::string_view written) const {
  QuotedLines lines;
  if (mode_.quotes_lines) lines.Add(written);
  const size_t whole = mode_.quotes_lines ? lines.last_end : written.rfind('\n') + 1;
  const auto torn = static_cast<off_t>(written.size() - whole);
  const off_t end = ::lseek(file_.descriptor(), 0, SEEK_CUR);
  // Only a regular file can be cut, and the failed write is the error to report.
  if (torn > 0 && end >= torn && ::ftruncate(file_.descriptor(), end - torn) == 0) {
    ::lseek(file_.descriptor(), end - torn, SEEK_SET);
  }
}

void OutputFile::Close() {
  if (!file_.Close()) FailWrite(SystemCause());
}

void OutputFile::FailWrite(std::string_view cause) const {
  Fail("cannot write {}: {}", is_standard() ? "to standard output" : path_.string(), cause);
}

}  // namespace tailrace
