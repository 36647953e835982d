#include "connectors/sqlite/handle.h"

#include <thread>

#include "base/fail.h"

namespace tailrace::sqlite {
namespace {

constexpr std::string_view kService = "the SQLite file";
constexpr std::string_view kOpen = "open the database";
constexpr auto kLockPause = std::chrono::milliseconds(5);
constexpr int kQuietAttempts = 600;

// With legacy_alter_table, a table can be made anew under the views that read it.
constexpr std::string_view kSettings =
    "PRAGMA synchronous = FULL; PRAGMA cache_size = -16384; PRAGMA legacy_alter_table = ON;"
    "PRAGMA foreign_keys = OFF; PRAGMA journal_size_limit = 67108864;";

}  // namespace

Handle::Handle(const std::filesystem::path& path, bool only_reads, const Runtime& runtime)
    : path_(path.string()), runtime_(runtime) {
  // An absolute path cannot be taken for a URI.
  const std::filesystem::path file = std::filesystem::absolute(path);
  std::error_code error;
  const bool exists = std::filesystem::exists(file, error);
  const bool is_new = !exists || std::filesystem::file_size(file, error) == 0;
  if (!exists && !only_reads) std::filesystem::create_directories(file.parent_path(), error);
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(!exists && only_reads ? ":memory:" : file.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  Check(kOpen, code);
  const auto await = [](void* self, int attempts) {
    return static_cast<Handle*>(self)->AwaitLock(attempts) ? 1 : 0;
  };
  sqlite3_busy_handler(get(), await, this);
  Execute(kOpen, std::string(kSettings));
  if (only_reads) {
    Execute(kOpen, "PRAGMA query_only = ON");
  } else if (is_new) {
    // Then readers and the writer never wait for each other. A user's own file keeps its mode.
    Execute(kOpen, "PRAGMA journal_mode = WAL");
  }
}

bool Handle::AwaitLock(int attempts) {
  if (attempts == kQuietAttempts) {
    runtime_.monitor.Down(kService, fmt::format("{} is locked by another program", path_));
    reported_lock_ = true;
  }
  std::this_thread::sleep_for(kLockPause);
  return !runtime_.stop.RaisedFor(runtime_.drain_time);
}

int Handle::Check(std::string_view action, int code) {
  if (std::exchange(reported_lock_, false)) runtime_.monitor.Up(kService);
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return code;
  const std::string text = fmt::format("{}: cannot {}: {}", path_, action, sqlite3_errmsg(get()));
  if (code != SQLITE_BUSY) throw Error(text);
  runtime_.CheckDrainTime(kService);
  throw Outage(text);
}

void Handle::Execute(std::string_view action, const std::string& sql) {
  Check(action, sqlite3_exec(get(), sql.c_str(), nullptr, nullptr, nullptr));
}

bool Handle::has_moved() const {
  int moved = 0;
  sqlite3_file_control(get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

Statement::Statement(Handle& handle, std::string_view action, const std::string& sql)
    : handle_(handle), action_(action) {
  sqlite3_stmt* prepared = nullptr;
  handle.Check(action, sqlite3_prepare_v2(handle.get(), sql.c_str(), -1, &prepared, nullptr));
  statement_.reset(prepared);
}

void Statement::Bind(const std::string& name, std::string_view text) {
  handle_.Check(action_,
                sqlite3_bind_text64(get(), sqlite3_bind_parameter_index(get(), name.c_str()),
                                    text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

bool Statement::Step() {
  if (handle_.Check(action_, sqlite3_step(get())) == SQLITE_ROW) return true;
  sqlite3_reset(get());
  return false;
}

}  // namespace tailrace::sqlite
