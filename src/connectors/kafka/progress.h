#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "service/position.h"

namespace tailrace::kafka {

using PartitionName = std::pair<std::string, int32_t>;
using Offsets = std::map<PartitionName, int64_t>;

// The form of Position::saved: {"writer":"5f0c…","offsets":{"orders":{"0":17,"1":4}}}.
struct SavedOffsets {
  // Stands for one state folder. It follows the memo of each offset that is committed from there.
  std::string writer;
  Offsets offsets;

  // With nothing saved, it makes up a writer.
  [[nodiscard]] static SavedOffsets Parse(std::string_view saved);
  [[nodiscard]] std::string Json() const;
};
inline constexpr char kWriterMark = '@';
// Ends the memo of an offset that only echoes the one in a sink.
inline constexpr std::string_view kKeptEnding = "@sink";

// A partition that this source has read, or reads now. Each offset is the next one to come.
struct Lane {
  static constexpr int64_t kEndless = std::numeric_limits<int64_t>::max();

  Partition partition;
  std::string opening;  // Of its record lines.

  // For the thread that claims.
  bool assigned = false;
  int64_t read = 0;
  int64_t end = kEndless;

  // For the ordered stage.
  int64_t passed = 0;
  bool needs_commit = false;

  std::atomic<int64_t> confirmed = 0;
};

// What a piece of the feed means for the position.
struct Piece {
  struct Place {
    Lane* lane;
    int64_t offset;
  };
  struct Line : Place {
    size_t value_start;
  };
  struct Start : Place {
    // It is committed even if it never moves, since the rules in its memo may have been changed.
    bool resumes;
  };

  std::vector<Line> lines;
  // Where lanes stand after the lines, if past transaction markers or compacted messages.
  std::vector<Place> leaps;

  // It starts an assignment, which replaces the last.
  std::optional<std::vector<Start>> starts;
  std::shared_ptr<const void> membership;
  // It ends one.
  bool revokes = false;
};

// How far the output has come. It belongs to the ordered stage.
class Progress {
 public:
  // `saved` are the offsets in the state folder, if it is the true place for them.
  explicit Progress(std::optional<SavedOffsets> saved) : unclaimed_(std::move(saved)) {}

  void Pass(const Piece& piece, uint32_t lines, bool whole);
  [[nodiscard]] Position Reached() const;
  // Takes the position just reached. True if the partitions can now be given up.
  [[nodiscard]] bool Confirm();

 private:
  std::optional<SavedOffsets> unclaimed_;  // Saved for partitions that this run has not been given.
  std::vector<Lane*> lanes_;
  std::shared_ptr<const void> membership_;
  bool revoked_ = false;
};

}  // namespace tailrace::kafka
