#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/stop_signal.h"

namespace tailrace::stage {

struct Command {
  std::filesystem::path program;
  std::vector<std::string> arguments;    // With its name first.
  std::vector<std::string> environment;  // NAME=VALUE
  std::chrono::seconds time_limit{};
};

// Looks in PATH, as a shell does. Throws ConfigError.
[[nodiscard]] std::filesystem::path FindProgram(const std::string& name);

struct Ending {
  // kUnfinished: it ended with status 0, but left a process that had an output open.
  enum class Kind : uint8_t { kExited, kSignalled, kTimedOut, kUnfinished, kStopped, kNotStarted };

  [[nodiscard]] bool succeeded() const { return kind == Kind::kExited && number == 0; }

  Kind kind = Kind::kExited;
  int number = 0;  // The status, the signal or the system's error.
  bool left_processes = false;
};

// A process of its own, which runs the command, ends all that the command has started, and then
// removes the staging folder. It does the last two even after `kill -9` of the program.
class Keeper {
 public:
  // To be made before any database is opened, since it keeps a copy of each descriptor.
  Keeper(const Command& command, const std::filesystem::path& folder, const StopSignal& stop);
  ~Keeper();
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;

  // Returns once none of the command's processes is left.
  [[nodiscard]] Ending Run() const;

 private:
  File line_;
  pid_t process_ = 0;
};

}  // namespace tailrace::stage
