#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/file.h"
#include "sink/file_lengths.h"

namespace tailrace {

// The folder that `state` names. Only one run at a time has it.
//
//   checkpoint.json  The format's version, the source's position, the output files' lengths and
//                    the tables' history. It is replaced in one step.
//   new-files.jsonl  Output files that were opened after it.
//   kept-as          If a sink keeps the true position, the name that it has there.
//   lock             Not empty while there may be output after it.
class StateFolder {
 public:
  static constexpr int kFormat = 1;

  // Each part is JSON, or empty before the first checkpoint.
  struct Checkpoint {
    std::string position;
    std::string history;
  };

  // Throws ConfigError if it is in use or cannot be made.
  StateFolder(const std::filesystem::path& path, std::string_view source_kind);
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;

  // Also sets the lengths. Throws ConfigError if the folder is damaged, of a later format or of
  // another kind of source.
  [[nodiscard]] Checkpoint Load();
  void Save(Checkpoint checkpoint);

  // Empty until a sink has committed a position.
  [[nodiscard]] const std::string& kept_as() const { return kept_as_; }
  void SetKeptAs(const std::string& name);

  // Set before any output, and cleared when a run ends at a checkpoint.
  void SetWriting(bool writing);

  [[nodiscard]] FileLengths& lengths() { return lengths_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[nodiscard]] Checkpoint Read(std::string_view text);
  void ReadFileEntry(std::string_view entry);
  [[nodiscard]] std::string FileEntry(const std::filesystem::path& file, uint64_t length) const;
  void NoteNewFile(const std::filesystem::path& file, uint64_t length);

  std::filesystem::path path_;
  std::string source_kind_;
  File lock_;
  File new_files_;
  bool has_new_files_ = true;
  FileLengths lengths_;
  Checkpoint latest_;
  std::string saved_;
  std::string kept_as_;
};

}  // namespace tailrace
