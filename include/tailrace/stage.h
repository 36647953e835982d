#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tailrace/error.h"
#include "tailrace/report.h"

namespace tailrace {

struct StageSummary {
  struct Table {
    std::string source;
    std::string destination;
    uint64_t rows = 0;
  };

  std::vector<Table> tables_in;
  std::vector<Table> tables_out;  // Those that were committed.
  uint64_t files_in = 0;
  uint64_t files_out = 0;
  double seconds = 0;
  std::optional<std::string> error;
};

// A job file, loaded and checked: what a command is given from storage, and what is kept of its
// output. It may run many times, but not twice at once.
class StagedJob {
 public:
  // Throws ConfigError with every mistake in the file.
  explicit StagedJob(const std::filesystem::path& file);
  ~StagedJob();
  StagedJob(const StagedJob&) = delete;
  StagedJob& operator=(const StagedJob&) = delete;

  // Throws if the command cannot be given its input. Any later error is in the summary. It forks.
  [[nodiscard]] StageSummary Run(const std::vector<std::string>& command,
                                 std::function<void(LogLevel, std::string_view)> on_log);

  // Makes this and any later run end its command, and load nothing.
  // Safe to call from any thread and from a signal handler.
  void Stop() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tailrace
