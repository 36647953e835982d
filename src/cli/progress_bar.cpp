#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include "cli/render.h"

namespace tailrace::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";
constexpr double kQuietSeconds = 0.25;
constexpr size_t kBarWidth = 20;

size_t TerminalWidth() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::~ProgressBar() { Erase(); }

void ProgressBar::Erase() {
  if (std::exchange(shown_, false)) std::fputs(kEraseLine, stderr);
}

void ProgressBar::Interrupt(const std::function<void()>& write) {
  const std::scoped_lock lock(mutex_);
  Erase();
  write();
}

void ProgressBar::Show(const Progress& progress) {
  if (progress.seconds < kQuietSeconds) return;
  const auto bytes = static_cast<double>(progress.bytes_in);
  std::string line =
      fmt::format("{} events, {}/s", Count(progress.events_in), Bytes(bytes / progress.seconds));
  if (progress.bytes_total && bytes > 0) {
    const double share = std::min(1.0, bytes / static_cast<double>(*progress.bytes_total));
    line = fmt::format("[{:<{}}] {:3.0f}%  {}, {:.0f} s left",
                       std::string(static_cast<size_t>(share * kBarWidth), '#'), kBarWidth,
                       100 * share, line, progress.seconds * (1 - share) / share);
  }
  const std::scoped_lock lock(mutex_);
  // A line that wrapped could not be erased.
  std::fputs((kEraseLine + line.substr(0, TerminalWidth() - 1)).c_str(), stderr);
  shown_ = true;
}

}  // namespace tailrace::cli
