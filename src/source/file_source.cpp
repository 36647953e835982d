#include "source/file_source.h"

#include <fcntl.h>

#include "base/fail.h"
#include "config/fields.h"
#include "source/follow_source.h"
#include "source/range_source.h"
#include "source/stream_source.h"

namespace tailrace {
namespace {

std::unique_ptr<Source> OpenFile(const std::filesystem::path& path, const SourceContext& context) {
  const bool standard = path == "-";
  std::string name = standard ? "<stdin>" : path.string();
  File file(standard ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) Fail<ConfigError>("cannot read {}: {}", name, SystemCause());
  const struct stat status = file.Status();
  if (S_ISDIR(status.st_mode)) Fail<ConfigError>("cannot read {}: {}", name, SystemCause(EISDIR));

  // Some files, as in /proc, have data but no size.
  if (S_ISREG(status.st_mode) && (status.st_size > 0 || context.has_state)) {
    return ReadRanges(std::move(file), std::move(name), context);
  }
  return ReadStream(std::move(file), std::move(name), context);
}

class FileType final : public SourceType {
 public:
  explicit FileType(std::filesystem::path path = "-") : path_(std::move(path)) {}

  void Declare(config::Options& options) override {
    options.Optional("path",
                     {"path", "-",
                      [this](const config::Node& node) {
                        path_ = config::ReadPath(node);
                        if (path_ != "-") path_ = node.document().Resolve(path_);
                      }},
                     "The file or named pipe to read. `-` is standard input.");
    options.Optional("follow", config::Flag(follow_),
                     "Waits for more lines at the file's end, and goes on across rotation.");
    options.Optional("rotation_wait_ms", config::Integer(rotation_wait_ms_, 0, 3'600'000),
                     "How long a rotated file must be quiet before the next one is read.");
  }

  void Validate(const config::Options& options) override {
    if (follow_ && is_stream()) {
      options.Report("follow",
                     "only a regular file can be followed. A pipe is read until it closes");
    }
    if (!follow_ && options.Given("rotation_wait_ms")) {
      options.Report("rotation_wait_ms", "rotation_wait_ms needs follow: true");
    }
  }

  [[nodiscard]] Traits traits() const override {
    return {.can_resume = !is_stream(), .file = path_};
  }

  [[nodiscard]] std::unique_ptr<Source> Open(const SourceContext& context) const override {
    if (follow_) return FollowFile(path_, std::chrono::milliseconds(rotation_wait_ms_), context);
    return OpenFile(path_, context);
  }

 private:
  [[nodiscard]] bool is_stream() const {
    std::error_code unknown;
    return path_ == "-" || std::filesystem::is_other(path_, unknown);
  }

  std::filesystem::path path_;
  bool follow_ = false;
  uint32_t rotation_wait_ms_ = 2000;
};

}  // namespace

extern const SourceKind kFileSource = {
    "file", "Reads lines from a file or a pipe. See [Files](files.md).",
    []() -> std::unique_ptr<SourceType> { return std::make_unique<FileType>(); }};

std::unique_ptr<SourceType> FileSourceAt(const std::filesystem::path& path) {
  return std::make_unique<FileType>(path);
}

}  // namespace tailrace
