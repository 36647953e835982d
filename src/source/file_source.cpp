#include "source/file_source.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "config/fields.h"

namespace tailrace {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

class LineSource : public Source {
 public:
  LineSource(File file, std::string name, ReadLimits limits, const StopSignal& stop)
      : file_(std::move(file)), name_(std::move(name)), limits_(limits), stop_(stop) {}

  void Pass(const Input& /*input*/, uint32_t lines, bool /*whole*/) override { lines_ += lines; }

  [[nodiscard]] Origin Locate(const Input& /*input*/, uint32_t line) const override {
    std::string place = fmt::format("{}:{}", name_, lines_ + line + 1);
    return {place, place};
  }

  [[nodiscard]] std::optional<FileIdentity> identity() const override {
    return FileIdentity::Of(file_.Status());
  }

 protected:
  // Makes the buffer's bytes from `begin` on into the input's text.
  static void Finish(Input& input, size_t begin, bool starts_feed) {
    Buffer& buffer = input.buffer;
    if (starts_feed && buffer.view().substr(begin).starts_with("\ufeff")) begin += 3;
    input.unterminated = buffer.size() > begin && !buffer.view().ends_with('\n');
    if (input.unterminated) buffer.Append("\n");
    input.text = buffer.view().substr(begin);
  }

  File file_;
  std::string name_;
  ReadLimits limits_;
  const StopSignal& stop_;
  uint64_t lines_ = 0;
};

// A regular file is cut at fixed offsets, and each piece is the lines that follow a line feed in
// its range.
// Claiming one is then arithmetic, and workers read in parallel.
class RangeSource final : public LineSource {
 public:
  RangeSource(File file, std::string name, ReadLimits limits, const StopSignal& stop)
      : LineSource(std::move(file), std::move(name), limits, stop),
        // Standard input may have been read from already.
        first_(std::max<off_t>(::lseek(file_.descriptor(), 0, SEEK_CUR), 0)),
        end_(std::max<uint64_t>(file_.Status().st_size, first_)),
        next_(first_) {}

  [[nodiscard]] bool blocks() const override { return false; }
  [[nodiscard]] std::optional<uint64_t> size() const override { return end_ - first_; }

  void Claim(Input& input) override {
    input.offset = std::exchange(next_, next_ + limits_.chunk_bytes);
    input.last = next_ >= end_ || stop_.raised();
  }

  void Load(Input& input) const override {
    const uint64_t base = input.offset;
    const size_t range = std::min(input.offset + limits_.chunk_bytes, end_) - base;
    if (range == 0) return;
    Buffer& buffer = input.buffer;
    try {
      bool more = ReadMore(buffer, base, range + kUsualOverhang);
      if (buffer.size() < range) Fail("the file became shorter while it was read");
      size_t begin = 0;
      if (base > first_) {
        begin = buffer.view().substr(0, range).find('\n') + 1;
        if (begin == 0) return;
      }
      size_t newline = buffer.view().find('\n', range);
      while (newline == kNotFound && more && buffer.size() - range <= limits_.message_bytes) {
        const size_t searched = buffer.size();
        more = ReadMore(buffer, base, std::min(searched - range, kLargestRead));
        newline = buffer.view().find('\n', searched);
      }
      if (newline != kNotFound) buffer.Resize(newline + 1);
      Finish(input, begin, input.offset == first_);
    } catch (const Error& error) {
      input.error = error.what();
    }
  }

 private:
  static constexpr size_t kUsualOverhang = 2048;
  static constexpr size_t kLargestRead = size_t{4} << 20;

  // False if the file ends first.
  bool ReadMore(Buffer& buffer, uint64_t base, size_t count) const {
    for (const size_t wanted = buffer.size() + count; buffer.size() < wanted;) {
      const size_t missing = wanted - buffer.size();
      const ssize_t got = ::pread(file_.descriptor(), buffer.Reserve(missing), missing,
                                  static_cast<off_t>(base + buffer.size()));
      if (got == 0) return false;
      if (got < 0 && errno != EINTR) Fail("cannot read: {}", SystemCause());
      buffer.Resize(buffer.size() + std::max<ssize_t>(got, 0));
    }
    return true;
  }

  uint64_t first_;
  uint64_t end_;
  uint64_t next_;
};

// A pipe or a terminal. A piece goes on as soon as it has a whole line and nothing more is waiting.
class StreamSource final : public LineSource {
 public:
  StreamSource(File file, std::string name, ReadLimits limits, const StopSignal& stop)
      : LineSource(std::move(file), std::move(name), limits, stop) {
    // Fewer, larger reads. It fails harmlessly on anything but a pipe.
    ::fcntl(file_.descriptor(), F_SETPIPE_SZ, 1 << 20);
  }

  [[nodiscard]] bool blocks() const override { return true; }
  void Abandon() override { abandoned_.Raise(); }

  void Claim(Input& input) override {
    Buffer& buffer = input.buffer;
    buffer.Append(partial_line_);
    size_t whole = 0;
    while (!input.last && (whole == 0 || buffer.size() < limits_.chunk_bytes)) {
      const bool readable = Poll(/*wait=*/whole == 0);
      input.source_idle = !readable;
      if (stop_.raised() || abandoned_.raised()) {
        input.last = true;
      } else if (readable) {
        whole = ReadOnce(input, whole);
        if (in_long_line_ && whole > 0) break;
      } else if (whole > 0) {
        break;
      }
    }
    partial_line_ = buffer.view().substr(whole);
    buffer.Resize(whole);
    Finish(input, 0, std::exchange(at_start_, false));
  }

 private:
  bool Poll(bool wait) {
    std::array<pollfd, 3> watched = {pollfd{file_.descriptor(), POLLIN, 0},
                                     pollfd{stop_.descriptor(), POLLIN, 0},
                                     pollfd{abandoned_.descriptor(), POLLIN, 0}};
    return ::poll(watched.data(), watched.size(), wait ? -1 : 0) > 0 && watched[0].revents != 0;
  }

  // Returns how much of the buffer is to be passed on.
  size_t ReadOnce(Input& input, size_t whole) {
    Buffer& buffer = input.buffer;
    const size_t size = buffer.size();
    const size_t room = limits_.chunk_bytes - size % limits_.chunk_bytes;
    const ssize_t got = ::read(file_.descriptor(), buffer.Reserve(room), room);
    if (got < 0) {
      input.last = errno != EINTR && errno != EAGAIN;
      if (input.last) input.error = "cannot read: " + SystemCause();
      return whole;
    }
    buffer.Resize(size + got);
    input.last = got == 0;
    if (in_long_line_) DropRestOfLine(buffer, size);
    const size_t newline = buffer.view().substr(size).rfind('\n');
    if (newline != kNotFound) whole = size + newline + 1;
    // Three more bytes may be a byte-order mark.
    in_long_line_ |= buffer.size() - whole > limits_.message_bytes + 3;
    return input.last || in_long_line_ ? buffer.size() : whole;
  }

  // The line's start has gone on, and was enough for the decoder to refuse it.
  void DropRestOfLine(Buffer& buffer, size_t from) {
    const std::string rest(buffer.view().substr(from));
    const size_t newline = rest.find('\n');
    in_long_line_ = newline == kNotFound;
    buffer.Resize(from);
    if (!in_long_line_) buffer.Append(std::string_view(rest).substr(newline + 1));
  }

  StopSignal abandoned_;
  std::string partial_line_;
  bool at_start_ = true;
  bool in_long_line_ = false;
};

std::unique_ptr<Source> OpenFile(const std::filesystem::path& path, ReadLimits limits,
                                 const StopSignal& stop) {
  const bool standard = path == "-";
  std::string name = standard ? "<stdin>" : path.string();
  File file(standard ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) Fail<ConfigError>("cannot read {}: {}", name, SystemCause());
  const struct stat status = file.Status();
  if (S_ISDIR(status.st_mode)) Fail<ConfigError>("cannot read {}: {}", name, SystemCause(EISDIR));

  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    return std::make_unique<RangeSource>(std::move(file), std::move(name), limits, stop);
  }
  return std::make_unique<StreamSource>(std::move(file), std::move(name), limits, stop);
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
  }

  [[nodiscard]] Traits traits() const override { return {.can_resume = false, .file = path_}; }

  [[nodiscard]] std::unique_ptr<Source> Open(const SourceContext& context) const override {
    return OpenFile(path_, context.limits, context.runtime.stop);
  }

 private:
  std::filesystem::path path_;
};

}  // namespace

extern const SourceKind kFileSource = {
    "file", "Reads lines from a file or a pipe.",
    []() -> std::unique_ptr<SourceType> { return std::make_unique<FileType>(); }};

std::unique_ptr<SourceType> FileSourceAt(const std::filesystem::path& path) {
  return std::make_unique<FileType>(path);
}

}  // namespace tailrace
