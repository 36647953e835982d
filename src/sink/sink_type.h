#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "json/relaxed.h"
#include "service/runtime.h"
#include "sink/file_lengths.h"
#include "sink/output_file.h"
#include "sink/sink.h"

namespace tailrace {

class Chain;

struct LineStyle;

// What a sink may need to know of the source.
struct Upstream {
  bool endless = false;
  bool resumes = false;  // A run goes on from where the last one stopped.
  bool is_pipe = false;
  bool is_csv = false;
  std::optional<std::string> plain_table;  // The output's name, if the feed is plain JSON or CSV.
  std::string slot;
  std::string publication;
};

// For a sink that keeps the source's position with its data.
struct Keeping {
  std::string name;           // Tells the pipeline from others that write there.
  bool by_partition = false;  // It keeps a group's offsets, and not the whole position.
  bool was_kept = false;      // An earlier run has left a position there.
  bool can_start_again = false;
  bool accepts_loss = false;  // Of some of the output.

  // What SinkType::Recall finds, as JSON. Empty if there is none.
  std::string position;
  std::string history;
};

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
  Upstream upstream;
  const Keeping* keeping = nullptr;  // If it is to keep the position.
};

// The settings of one kind of sink.
class SinkType {
 public:
  struct Traits {
    // Whether its messages are rows (model/row.h), and if so, whether an update has its old one.
    enum class Rows : uint8_t { kNone, kNew, kOldAndNew };

    bool queue = false;  // It takes parcels, and its partitions are in no order with each other.
    bool has_tombstones = true;
    bool names_shard = false;  // Its path or topic holds {shard}.
    bool names_topic = false;
    bool names_table = false;  // Only of a path.
    // kCutBack needs `state`, and kTransaction a consumer group.
    Guarantee best = Guarantee::kAtLeastOnce;
    std::filesystem::path file;  // If it writes one file, or "-".
    Rows rows = Rows::kNone;     // No option changes it.
    // If not 0, it needs checkpoints this often, even where there is no position to keep.
    std::chrono::milliseconds checkpoint_interval{0};

    bool keeps_position = false;  // In the same commit as its data.

    [[nodiscard]] bool takes_rows() const { return rows != Rows::kNone; }
  };

  virtual ~SinkType() = default;

  // Declares the keys that only this kind has.
  virtual void Declare(config::Options& options) = 0;
  // Reports mistakes that span them.
  virtual void Validate(const config::Options& /*options*/) {}

  // For keys that say how the feed is read and transformed. Called once, when all keys are right.
  virtual void Shape(json::Leniency& /*leniency*/, Chain& /*chain*/) {}

  [[nodiscard]] virtual Traits traits() const = 0;
  // Throws if it cannot take such a feed.
  virtual void CheckUpstream(const Upstream& /*upstream*/) const {}
  [[nodiscard]] virtual bool CanWrite(const std::filesystem::path& /*file*/) const { return false; }
  // Throws an Outage if the service is away, and a ConfigError for what the file must change.
  [[nodiscard]] virtual std::unique_ptr<Sink> Open(const SinkContext& context) const = 0;

  // For one that keeps the position. They throw as Open does.

  // Differs for two sinks that write different things in one place.
  [[nodiscard]] virtual std::string Purpose() const { return {}; }
  virtual void Recall(Keeping& /*keeping*/, const Runtime& /*runtime*/) const {}
  [[nodiscard]] virtual std::vector<KeptOffset> RecallOffsets(const Keeping& /*keeping*/,
                                                              const Runtime& /*runtime*/) const {
    return {};
  }
};

struct SinkKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<SinkType> (*make)();
};

}  // namespace tailrace
