#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "sink/file_lengths.h"

namespace tailrace {

// Files that a run reads or has written, each with the words for it. None may become an output.
using TakenFiles = std::map<FileIdentity, std::string>;

// A file of lines. Unless it is appended to, what it held before stays until the first write. A
// failed write leaves no part of a line behind. "-" is standard output.
class OutputFile {
 public:
  struct Mode {
    bool appends;
    FileLengths* lengths;  // May be null. A file that it lists is always appended to.
    bool quotes_lines;     // As in CSV, a line feed between quotes does not end a line.
  };

  OutputFile(std::filesystem::path path, Mode mode) : path_(std::move(path)), mode_(mode) {}

  // Opens it, for the first time or again after Close. Throws if that fails or the file is taken.
  void Open(TakenFiles& taken);
  [[nodiscard]] bool is_open() const { return file_.is_open(); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  // These four are for a file that has been opened.
  // What went into a stream cannot be read back.
  [[nodiscard]] bool is_stream() const { return !identity_; }
  [[nodiscard]] bool is_empty() const { return is_empty_; }
  // The first line of the content that is kept, with its line feed, or nothing.
  [[nodiscard]] std::string FirstRecord() const;
  // It is written first whenever the file is empty, and so again after a rotation.
  void SetHeader(std::string header) { header_ = std::move(header); }

  // `lines` are whole. With none, it only empties what the file held before.
  void Write(std::string_view lines);
  void Sync();
  void Close();
  // Called between a checkpoint and the next write. If the file has been rotated since, the next
  // Open takes whatever has its path now.
  void NoticeRotation();

 private:
  [[nodiscard]] bool is_standard() const { return path_ == "-"; }
  [[nodiscard]] bool is_synced() const { return mode_.appends || mode_.lengths != nullptr; }
  void Adopt(uint64_t size);
  [[nodiscard]] uint64_t WholeLines(uint64_t size) const;
  [[nodiscard]] uint64_t WholeQuotedLines(bool only_first) const;
  void Cut(uint64_t size) const;
  [[noreturn]] void FailWrite(std::string_view cause) const;
  void WriteWhole(std::string_view lines);
  void RemoveTornLine(std::string_view written) const;

  std::filesystem::path path_;
  Mode mode_;
  File file_;
  std::string header_;
  bool is_empty_ = true;
  uint64_t* synced_length_ = nullptr;
  bool opened_before_ = false;
  bool holds_old_content_ = false;
  bool name_is_synced_ = true;
  std::optional<FileIdentity> identity_;
  uint64_t synced_size_ = 0;
  bool rotated_ = false;
};

}  // namespace tailrace
