#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "base/file.h"

namespace tailrace {

// Files that a run reads or has written, each with the words for it. None may become an output.
using TakenFiles = std::map<FileIdentity, std::string>;

// A file of lines. What it held before stays until the first write, and a failed write leaves no
// part of a line behind. "-" is standard output.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)) {}

  // Opens it, for the first time or again after Close. Throws if that fails or the file is taken.
  void Open(TakenFiles& taken);
  [[nodiscard]] bool is_open() const { return file_.is_open(); }

  // `lines` are whole. With none, it only empties what the file held before.
  void Write(std::string_view lines);
  void Close();

 private:
  [[nodiscard]] bool is_standard() const { return path_ == "-"; }
  [[noreturn]] void FailWrite(std::string_view cause) const;
  void RemoveTornLine(std::string_view written) const;

  std::filesystem::path path_;
  File file_;
  bool opened_before_ = false;
  bool holds_old_content_ = false;
};

}  // namespace tailrace
