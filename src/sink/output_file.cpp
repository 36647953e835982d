#include "sink/output_file.h"

#include <fcntl.h>

#include <algorithm>

#include "base/durable.h"
#include "base/fail.h"

namespace tailrace {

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
  const uint64_t kept = mode_.appends || rotated_ ? WholeLines(size) : 0;
  if (std::exchange(rotated_, false) && synced_length_ != nullptr) {
    *synced_length_ = kept;
    mode_.lengths->on_rotation();
  } else if (mode_.lengths != nullptr) {
    const auto [entry, is_new] = mode_.lengths->synced.try_emplace(NormalPath(path_), kept);
    synced_length_ = &entry->second;
    if (!is_new) {
      synced_size_ = size;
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
  std::string block(size_t{16} << 10, '\0');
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

void OutputFile::Cut(uint64_t size) const {
  if (::ftruncate(file_.descriptor(), static_cast<off_t>(size)) != 0) FailWrite(SystemCause());
}

void OutputFile::Write(std::string_view lines) {
  if (std::exchange(holds_old_content_, false)) Cut(0);
  const size_t done = file_.Write(lines);
  if (done == lines.size()) return;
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
  const auto torn = static_cast<off_t>(written.size() - (written.rfind('\n') + 1));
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
