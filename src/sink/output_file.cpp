#include "sink/output_file.h"

#include <fcntl.h>
#include <poll.h>

#include "base/fail.h"

namespace tailrace {

void OutputFile::Open(TakenFiles& taken) {
  if (is_standard()) {
    file_ = File(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else {
    std::error_code ignored;  // Opening reports it.
    if (!opened_before_) std::filesystem::create_directories(path_.parent_path(), ignored);
    const int how = opened_before_ ? O_APPEND : O_CREAT;
    file_ = File(::open(path_.c_str(), O_WRONLY | O_CLOEXEC | how, 0666));
  }
  if (!file_.is_open()) FailWrite(SystemCause());
  if (opened_before_) return;

  const struct stat status = file_.Status();
  if (const std::optional<FileIdentity> identity = FileIdentity::Of(status)) {
    const auto [entry, is_new] = taken.emplace(*identity, "the output " + path_.string());
    if (!is_new) {
      file_.Close();
      FailWrite(fmt::format("it is the same file as {}. Choose another path", entry->second));
    }
    holds_old_content_ = !is_standard() && status.st_size > 0;
  }
  opened_before_ = true;
}

void OutputFile::Write(std::string_view lines) {
  if (std::exchange(holds_old_content_, false) && ::ftruncate(file_.descriptor(), 0) != 0) {
    FailWrite(SystemCause());
  }
  for (size_t done = 0; done < lines.size();) {
    const ssize_t count = ::write(file_.descriptor(), lines.data() + done, lines.size() - done);
    if (count >= 0) {
      done += count;
    } else if (errno == EAGAIN) {
      pollfd writable{file_.descriptor(), POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      const std::string cause =
          errno == EPIPE ? "the reader closed the pipe (broken pipe)" : SystemCause();
      RemoveTornLine(lines.substr(0, done));
      FailWrite(cause);
    }
  }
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
