#include "stage/keeper.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <set>
#include <sstream>

#include "base/names.h"
#include "base/wakeup.h"
#include "stage/folder.h"
#include "stage/run.h"

namespace tailrace::stage {
namespace {

using namespace std::chrono_literals;

// For what the command leaves running, such as a compressor at the end of a pipe, to finish.
constexpr auto kLinger = 2s;
// From SIGTERM to SIGKILL.
constexpr auto kGrace = 5s;
// Nothing announces an adopted process.
constexpr auto kSweepInterval = 50ms;

template <typename T>
bool Receive(const File& from, T& value) {
  return TEMP_FAILURE_RETRY(::read(from.descriptor(), &value, sizeof value)) == sizeof value;
}

template <typename T>
void Send(const File& to, const T& value) {
  ::send(to.descriptor(), &value, sizeof value, MSG_NOSIGNAL);
}

std::array<File, 2> SocketPair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  return {File(ends[0]), File(ends[1])};
}

pid_t Fork() {
  const pid_t process = ::fork();
  if (process < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  return process;
}

bool IsReadable(int descriptor) {
  pollfd watched{descriptor, POLLIN, 0};
  return ::poll(&watched, 1, 0) > 0;
}

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Returns only the system's error.
int Become(Command command) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Outside the terminal's own process group, a read would suspend it.
  if (::isatty(STDIN_FILENO) == 1) {
    const File nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (!nothing.is_open() || ::dup2(nothing.descriptor(), STDIN_FILENO) < 0) return errno;
  }
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGTERM, SIGINT}) std::signal(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::execve(command.program.c_str(), Pointers(command.arguments).data(),
           Pointers(command.environment).data());
  return errno;
}

// The command and all that descends from it. The keeper adopts each whose parent ends, so that one
// which has left the process group is found too.
class Family {
 public:
  // Throws std::system_error if the command cannot start.
  explicit Family(const Command& command) {
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t deaths;
    ::sigemptyset(&deaths);
    ::sigaddset(&deaths, SIGCHLD);
    deaths_ = File(::signalfd(-1, &deaths, SFD_CLOEXEC | SFD_NONBLOCK));

    std::array<File, 2> ends = SocketPair();
    head_ = Fork();
    if (head_ == 0) {
      Send(ends[1], Become(command));
      ::_exit(EXIT_FAILURE);
    }
    ends[1].Close();
    if (int error = 0; Receive(ends[0], error)) {
      throw std::system_error(error, std::generic_category());
    }
  }

  [[nodiscard]] const File& deaths() const { return deaths_; }
  // Of the command itself, once Reap has seen it end.
  [[nodiscard]] std::optional<int> status() const { return status_; }

  // Returns whether any is left.
  bool Reap() {
    for (signalfd_siginfo death{}; Receive(deaths_, death);) {
    }
    for (;;) {
      int status = 0;
      const pid_t process = ::waitpid(-1, &status, WNOHANG);
      if (process <= 0) return process == 0;
      if (process == head_) status_ = status;
    }
  }

  // Sends each the signal, where 0 is none, and returns whether all have ended in time.
  bool End(int signal, Clock::duration time) {
    const Clock::time_point deadline = Clock::now() + time;
    for (std::set<pid_t> told; Reap(); AwaitReadable({deaths_.descriptor()}, kSweepInterval)) {
      if (Clock::now() >= deadline) return false;
      if (told.insert(head_).second) ::kill(-head_, signal);
      std::ifstream children(fmt::format("/proc/self/task/{}/children", ::getpid()));
      for (pid_t child = 0; children >> child;) {
        const pid_t group = ::getpgid(child);
        const bool was_told = group == head_ || !told.insert(child).second;
        if (!was_told || signal == SIGKILL) ::kill(group == child ? -group : child, signal);
      }
    }
    return true;
  }

 private:
  File deaths_;
  pid_t head_ = 0;
  std::optional<int> status_;
};

// The line is readable only once the program has gone.
Ending Await(Family& family, Clock::time_point deadline, const File& line, const StopSignal& stop) {
  for (;;) {
    family.Reap();
    if (IsReadable(line.descriptor()) || IsReadable(stop.descriptor()))
      return {Ending::Kind::kStopped};
    if (const std::optional<int> status = family.status()) {
      return WIFEXITED(*status) ? Ending{Ending::Kind::kExited, WEXITSTATUS(*status)}
                                : Ending{Ending::Kind::kSignalled, WTERMSIG(*status)};
    }
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left <= 0ms) return {Ending::Kind::kTimedOut};
    AwaitReadable({family.deaths().descriptor(), line.descriptor(), stop.descriptor()},
                  std::min<std::chrono::milliseconds>(left, 1h));
  }
}

// The system grants no read lease on a file that is open for writing.
bool IsBeingWritten(const std::filesystem::path& path) {
  const File file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file.is_open() && ::fcntl(file.descriptor(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

bool HasUnfinishedOutput(const std::filesystem::path& folder) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder / "out", error), end;
       !error && entry != end; entry.increment(error)) {
    if (IsBeingWritten(entry->path())) return true;
  }
  return IsBeingWritten(folder / kWorkspace);
}

Ending Supervise(const Command& command, const std::filesystem::path& folder, const File& line,
                 const StopSignal& stop) try {
  Family family(command);
  Ending ending = Await(family, Clock::now() + command.time_limit, line, stop);
  ending.left_processes = ending.succeeded() && !family.End(0, kLinger);
  if (ending.left_processes && HasUnfinishedOutput(folder)) ending = {Ending::Kind::kUnfinished};
  if (IsReadable(line.descriptor()) || !family.End(SIGTERM, kGrace)) family.End(SIGKILL, kGrace);
  return ending;
} catch (const std::system_error& error) {
  return {Ending::Kind::kNotStarted, error.code().value()};
}

[[noreturn]] void Keep(const Command& command, const std::filesystem::path& folder,
                       const File& line, const StopSignal& stop) noexcept {
  // What is sent to the program's process group must not end it.
  ::setpgid(0, 0);
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  for (char order = 0; Receive(line, order);) Send(line, Supervise(command, folder, line, stop));
  RemoveTree(folder);
  ::_exit(EXIT_SUCCESS);
}

bool IsProgram(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::filesystem::path FindProgram(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (IsProgram(name)) return name;
    Fail<ConfigError>("cannot run {}: {}", Quoted(name),
                      ::access(name.c_str(), F_OK) == 0 ? "it is not executable" : SystemCause());
  }
  const char* search = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): never set.
  std::istringstream folders(search == nullptr ? "/bin:/usr/bin" : search);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path path = std::filesystem::path(folder) / name;
    if (IsProgram(path)) return path;
  }
  Fail<ConfigError>(
      "cannot run {}: it is not in PATH. The command is a list of arguments, and no "
      "shell reads it",
      Quoted(name.substr(0, name.find_first_of(" ="))));
}

Keeper::Keeper(const Command& command, const std::filesystem::path& folder,
               const StopSignal& stop) {
  std::array<File, 2> ends = SocketPair();
  process_ = Fork();
  if (process_ == 0) {
    ends[0].Close();
    Keep(command, folder, ends[1], stop);
  }
  line_ = std::move(ends[0]);
}

Keeper::~Keeper() {
  line_.Close();
  TEMP_FAILURE_RETRY(::waitpid(process_, nullptr, 0));
}

Ending Keeper::Run() const {
  Send(line_, '\n');
  Ending ending;
  if (!Receive(line_, ending)) Fail("the process that watched over the command was killed");
  return ending;
}

}  // namespace tailrace::stage
