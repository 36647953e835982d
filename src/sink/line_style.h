#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/options.h"
#include "format/format.h"

namespace tailrace {

struct CsvStyle {
  char separator = 0;  // 0 if none is given.
  bool escapes_formulas = false;
  std::vector<std::string> columns;  // If empty, each file's first row gives them.

  void Declare(config::Options& options);
  bool operator==(const CsvStyle&) const = default;
};

// What a file sink must still make of the messages that it is given.
struct LineStyle {
  Framing framing = Framing::kValue;
  std::string delimiter;
  std::optional<CsvStyle> csv;
  bool compact = false;  // JSON as the Singer SDK writes it: with no blanks, and in ASCII.
  // The columns whose header has gone down a pipe. It is not sent again after an outage.
  std::vector<std::string> piped_columns;
};

}  // namespace tailrace
