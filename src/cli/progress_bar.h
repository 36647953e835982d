#pragma once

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

 private:
  bool shown_ = false;
};

}  // namespace tailrace::cli
