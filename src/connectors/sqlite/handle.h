#pragma once

#include <sqlite3.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "service/runtime.h"

namespace tailrace::sqlite {

// An open database. It waits for other writers. Each `action` completes "cannot …" in a message.
class Handle {
 public:
  // A file that is missing is made, or if it is only read, counts as empty.
  Handle(const std::filesystem::path& path, bool only_reads, const Runtime& runtime);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  // Throws unless the code is a success, and returns it.
  int Check(std::string_view action, int code);
  // Runs statements that have no parameters.
  void Execute(std::string_view action, const std::string& sql);

  [[nodiscard]] sqlite3* get() const { return database_.get(); }
  // Whether its path no longer leads to the open file.
  [[nodiscard]] bool has_moved() const;

 private:
  [[nodiscard]] bool AwaitLock(int attempts);

  std::string path_;
  const Runtime& runtime_;
  bool reported_lock_ = false;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

class Statement {
 public:
  Statement(Handle& handle, std::string_view action, const std::string& sql);

  // The text must last until the statement is done.
  void Bind(const std::string& name, std::string_view text);
  // True if it has a row. Otherwise it is ready to run again.
  bool Step();

  [[nodiscard]] sqlite3_stmt* get() const { return statement_.get(); }

 private:
  Handle& handle_;
  std::string_view action_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

}  // namespace tailrace::sqlite
