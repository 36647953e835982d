#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "source/rotation.h"
#include "source/source_type.h"

namespace tailrace {

// Reads on in a file and its successors, without ever waiting. One thread uses it.
class Follower {
 public:
  // Where reading went on after the last change of file.
  struct Start {
    std::filesystem::path path;
    FilePosition position;
    bool keeps_lines;  // It is the same data as before, so its lines count on.
  };

  enum class Step : uint8_t {
    kMoved,     // It has read lines, or changed file.
    kSettling,  // A rotated file may still get more.
    kAtEnd,
  };

  // Throws if the data that follows the saved position is gone.
  Follower(const std::filesystem::path& path, std::chrono::milliseconds rotation_wait,
           const SourceContext& context);

  [[nodiscard]] Step Read(Input& input);

  [[nodiscard]] const std::shared_ptr<const Start>& start() const { return start_; }
  [[nodiscard]] uint64_t offset() const { return current_ ? current_->mark.offset : 0; }
  [[nodiscard]] uint64_t BytesAhead();
  // Whether it has read what the file held when the run began.
  [[nodiscard]] bool has_caught_up() const;
  [[nodiscard]] std::optional<FileIdentity> identity() const { return first_identity_; }

 private:
  enum class Lines : uint8_t { kRead, kNone, kChanged };

  [[nodiscard]] Lines ReadLines(Input& input, bool to_the_end);
  [[nodiscard]] Step LeaveIfRotated(Input& input);
  [[nodiscard]] bool HasSettled(const std::optional<Generation>& next);
  [[nodiscard]] bool IsNextLive(const RotationHistory& history);
  void RequireLines(std::string_view start) const;
  void FindCopy();
  void Enter(std::optional<Generation> generation, bool keeps_lines);
  void WarnOfLateWrites();
  [[nodiscard]] FilePosition position() const;

  std::filesystem::path path_;
  std::chrono::milliseconds rotation_wait_;
  const SourceContext& context_;
  Rotation rotation_;
  RotationHistory history_;
  std::optional<Generation> current_;
  std::optional<Generation> previous_;
  // Of the file that had the path when the run began.
  std::optional<FileIdentity> first_identity_;
  uint64_t first_size_ = 0;
  std::shared_ptr<const Start> start_;
  uint64_t size_seen_ = 0;
  std::optional<Clock::time_point> quiet_since_;
};

}  // namespace tailrace
