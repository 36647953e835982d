#pragma once

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <compare>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

namespace tailrace {

// Tells files apart whatever path, link or letter case leads to them.
struct FileIdentity {
  dev_t device;
  ino_t inode;

  // Only regular files have one: terminals and devices may be both read and written.
  static std::optional<FileIdentity> Of(const struct stat& status) {
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    return FileIdentity{status.st_dev, status.st_ino};
  }

  auto operator<=>(const FileIdentity&) const = default;
};

// Absolute, and without `.` or `..`. Links are not followed.
[[nodiscard]] inline std::filesystem::path NormalPath(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

// Owns a file descriptor.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File() { Close(); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }

  [[nodiscard]] struct stat Status() const {
    struct stat status = {};
    ::fstat(descriptor_, &status);
    return status;
  }

  // Where a read would go on, or 0 in a pipe.
  [[nodiscard]] uint64_t Offset() const {
    const off_t offset = ::lseek(descriptor_, 0, SEEK_CUR);
    return offset < 0 ? 0 : offset;
  }

  // Returns how much it wrote, which is less than all only on a failure, with errno set.
  [[nodiscard]] size_t Write(std::string_view bytes) const {
    size_t done = 0;
    while (done < bytes.size()) {
      const ssize_t count = ::write(descriptor_, bytes.data() + done, bytes.size() - done);
      if (count >= 0) {
        done += count;
      } else if (errno == EAGAIN) {
        pollfd writable{descriptor_, POLLOUT, 0};
        ::poll(&writable, 1, -1);
      } else if (errno != EINTR) {
        break;
      }
    }
    return done;
  }

  // False, with errno set, if the disk fails. A pipe has nothing to sync.
  [[nodiscard]] bool Sync() const { return ::fdatasync(descriptor_) == 0 || errno == EINVAL; }

  // False, with errno set, if the system reports a write that it had put off.
  bool Close() { return !is_open() || ::close(std::exchange(descriptor_, -1)) == 0; }

 private:
  int descriptor_ = -1;
};

}  // namespace tailrace
