#pragma once

#include <functional>
#include <mutex>

#include "tailrace/report.h"

namespace tailrace::cli {

// One line on standard error, which is a terminal. It is erased at the end.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(const Progress& progress);
  // Erases it while `write` puts a line in its place. Safe from any thread.
  void Interrupt(const std::function<void()>& write);

 private:
  void Erase();

  std::mutex mutex_;
  bool shown_ = false;
};

}  // namespace tailrace::cli
