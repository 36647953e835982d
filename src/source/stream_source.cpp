#include "source/stream_source.h"

#include <fcntl.h>
#include <poll.h>

#include <array>

#include "base/fail.h"
#include "source/file_cursor.h"

namespace tailrace {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

class StreamSource final : public Source {
 public:
  StreamSource(File file, std::string name, ReadLimits limits, const StopSignal& stop)
      : file_(std::move(file)), cursor_{std::move(name)}, limits_(limits), stop_(stop) {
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
    FinishLines(input, 0, std::exchange(at_start_, false));
  }

  void Pass(const Input& /*input*/, uint32_t lines, bool /*whole*/) override {
    cursor_.position.lines += lines;
  }
  [[nodiscard]] Origin Locate(const Input& /*input*/, uint32_t line) const override {
    return cursor_.Locate(line);
  }
  [[nodiscard]] std::optional<FileIdentity> identity() const override {
    return FileIdentity::Of(file_.Status());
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

  File file_;
  FileCursor cursor_;
  ReadLimits limits_;
  const StopSignal& stop_;
  StopSignal abandoned_;
  std::string partial_line_;
  bool at_start_ = true;
  bool in_long_line_ = false;
};

}  // namespace

std::unique_ptr<Source> ReadStream(File file, std::string name, const SourceContext& context) {
  return std::make_unique<StreamSource>(std::move(file), std::move(name), context.limits,
                                        context.runtime.stop);
}

}  // namespace tailrace
