#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tailrace/error.h"
#include "tailrace/report.h"

namespace tailrace {

struct RunOptions {
  // Files that replace the source and the sink, keeping their formats. "-" is a standard stream.
  std::optional<std::string> input;
  std::optional<std::string> output;
  std::optional<unsigned> workers;
  // Called about ten times a second, from another thread.
  std::function<void(const Progress&)> on_progress;
};

// A pipeline file, loaded and checked. It may run many times, but not twice at once.
// The caller should ignore SIGPIPE and SIGXFSZ, so that a failed write becomes an error.
class Pipeline {
 public:
  // Throws ConfigError with every mistake in the file.
  explicit Pipeline(const std::filesystem::path& file);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  // Throws ConfigError if the run cannot start. Any later error is in the summary.
  [[nodiscard]] Summary Run(const RunOptions& options);

  [[nodiscard]] bool WritesToStdout(const RunOptions& options) const;

  // Plans and transforms a sample without writing anything, going on past errors.
  [[nodiscard]] CheckReport Check(const std::string& sample);

  // Makes this and any later run stop reading, deliver what it has read, and return.
  // Safe to call from any thread and from a signal handler.
  void Stop() noexcept;

  // The reference page of all options, in Markdown.
  [[nodiscard]] static std::string Reference();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tailrace
