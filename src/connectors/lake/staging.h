#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "sink/sink_type.h"

namespace tailrace::lake {

// Files are written in a folder that readers skip, and are moved into the lake when they are whole.
//
// Before a checkpoint, a manifest lists the moves, and the checkpoint records the manifest as one
// of the sink's files. So after a crash, the moves of a recorded manifest are finished, and every
// other staged file is removed, since the source gives its rows again.
class Staging {
 public:
  // Locks the lake and recovers. Throws ConfigError if it cannot be used.
  Staging(std::filesystem::path lake, const SinkContext& context);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  // These return where to write a file whose place in the lake is `target`.
  [[nodiscard]] std::filesystem::path Add(std::string target);
  // It replaces any other, and does so before the checkpoint.
  [[nodiscard]] std::filesystem::path AddDescription(std::string target);

  // Before the checkpoint is saved, once every file is written.
  void Prepare();
  // After it.
  void Publish();
  // Removes the files that were not prepared.
  void Abandon();

 private:
  struct Move {
    std::string staged;
    std::string target;
  };

  [[nodiscard]] std::filesystem::path Stage(std::string target, std::vector<Move>& moves);
  void Recover();
  void ReadManifest();
  void Carry(const std::vector<Move>& moves, bool replace) const;
  // Makes the files, or the folders that hold them, survive a power cut.
  void Sync(const std::vector<Move>& moves, bool are_moved) const;

  std::filesystem::path lake_;
  std::filesystem::path folder_;
  FileLengths* lengths_;
  bool durable_;
  File lock_;
  uint64_t commit_ = 0;  // The number of the latest manifest.
  uint64_t files_ = 0;
  std::filesystem::path manifest_;
  std::filesystem::path former_manifest_;
  std::vector<Move> staged_;
  std::vector<Move> descriptions_;
  std::vector<Move> prepared_;
};

// Makes the file if it is missing. Throws if it cannot be written whole.
void AppendToFile(const std::filesystem::path& path, std::string_view content);

}  // namespace tailrace::lake
