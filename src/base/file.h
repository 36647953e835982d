#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <compare>
#include <optional>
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

  // False, with errno set, if the system reports a write that it had put off.
  bool Close() { return !is_open() || ::close(std::exchange(descriptor_, -1)) == 0; }

 private:
  int descriptor_ = -1;
};

}  // namespace tailrace
