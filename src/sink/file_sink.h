#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "sink/output_file.h"
#include "sink/path_template.h"
#include "sink/sink_type.h"

namespace tailrace {

// Writes to one file, or to as many as its path expands to, within a fixed amount of memory and
// number of descriptors.
class FileSink final : public Sink {
 public:
  // Opens a fixed path at once, and throws ConfigError if it cannot.
  FileSink(PathTemplate path, const SinkContext& context);

  void Write(std::span<const Message> messages) override;
  void Flush() override;
  void Sync() override;
  void Close(bool complete) override;

  // The file that the message goes to, which has been opened. It lasts as long as the sink.
  [[nodiscard]] OutputFile& FileOf(const Message& message) {
    return (only_ != nullptr ? *only_ : TargetOf(message)).file;
  }
  // Null unless the path is fixed.
  [[nodiscard]] OutputFile* only_file() const { return only_ != nullptr ? &only_->file : nullptr; }

 private:
  struct Target {
    OutputFile file;
    std::string values;
    std::string pending;
    bool waiting = false;
    bool unsynced = false;
  };

  Target& TargetOf(const Message& message);
  Target& TargetAt(const PathTemplate::Expansion& expansion);
  void OpenTarget(Target& target);
  void Append(Target& target, std::string_view lines);
  void WritePending(Target& target);
  void WriteNow(Target& target, std::string_view lines);

  PathTemplate path_;
  TakenFiles& taken_;
  OutputFile::Mode mode_;
  size_t most_open_;
  bool by_shard_;

  std::map<std::filesystem::path, Target> targets_;
  std::unordered_map<uint64_t, Target*> known_;  // By the hash of a destination and shard.
  Target* only_ = nullptr;
  std::deque<Target*> open_;
  std::vector<Target*> unsynced_;
  std::vector<Target*> waiting_;  // Those that have had lines pending since the last flush.
  size_t buffer_bytes_ = 0;       // What their buffers take.
};

}  // namespace tailrace
