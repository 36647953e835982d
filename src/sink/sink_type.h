#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "config/options.h"
#include "service/runtime.h"
#include "sink/file_lengths.h"
#include "sink/output_file.h"
#include "sink/sink.h"

namespace tailrace {

struct LineStyle;

// What a sink is opened with. It outlives the sink.
struct SinkContext {
  const Runtime& runtime;
  std::filesystem::path state;  // The locked folder, where it may keep a file. Empty if none.

  // For files.
  TakenFiles& taken;
  size_t open_files;
  bool keeps_content;              // The source cannot give it again, so a file is appended to.
  FileLengths* lengths = nullptr;  // If they are saved with each checkpoint.
  LineStyle* style = nullptr;      // Null if messages are lines as they are.

  bool for_dead_letters = false;
};

// The settings of one kind of sink.
class SinkType {
 public:
  struct Traits {
    bool queue = false;  // It takes parcels, and its partitions are in no order with each other.
    bool has_tombstones = true;
    bool names_shard = false;  // Its path or topic holds {shard}.
    bool names_topic = false;
    bool names_table = false;  // Only of a path.
    // kCutBack needs `state`, and kTransaction a consumer group.
    Guarantee best = Guarantee::kAtLeastOnce;
    std::filesystem::path file;  // If it writes one file, or "-".
  };

  virtual ~SinkType() = default;

  // Declares the keys that only this kind has.
  virtual void Declare(config::Options& options) = 0;
  // Reports mistakes that span them.
  virtual void Validate(const config::Options& /*options*/) {}

  [[nodiscard]] virtual Traits traits() const = 0;
  [[nodiscard]] virtual bool CanWrite(const std::filesystem::path& /*file*/) const { return false; }
  // Throws an Outage if the service is away, and a ConfigError for what the file must change.
  [[nodiscard]] virtual std::unique_ptr<Sink> Open(const SinkContext& context) const = 0;
};

struct SinkKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<SinkType> (*make)();
};

}  // namespace tailrace
