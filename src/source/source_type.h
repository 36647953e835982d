#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "format/table_facts.h"
#include "service/runtime.h"
#include "source/source.h"
#include "source/syntax.h"

namespace tailrace {

struct ReadLimits {
  size_t chunk_bytes;
  // A longer message need not be read to its end, but far enough for the decoder to refuse it.
  size_t message_bytes;
};

// The tables that `--snapshot` names.
struct SnapshotRequest {
  bool all = false;
  std::vector<std::string> tables;  // Each as `schema.table` or `table`.

  [[nodiscard]] bool Covers(const TableName& table) const {
    return all || std::ranges::any_of(tables, [&](const std::string& name) {
             return name == table.name || name == table.Qualified();
           });
  }
  [[nodiscard]] bool Covers(const Lineage& names) const {
    return std::ranges::any_of(names, [&](const TableName& name) { return Covers(name); });
  }
};

// What a source is opened with. It outlives the source.
struct SourceContext {
  const Runtime& runtime;
  ReadLimits limits;
  FactBook& facts;
  // The name that a table's output shares with others, or nothing if none of it leaves.
  std::function<std::optional<std::string>(const Lineage& names)> output_name;
  // The label of a step that hides something of a table under `known` and not under `seen`.
  std::function<std::optional<std::string>(const Lineage& known, const Lineage& seen)> lapsed_step;

  bool has_state = false;  // Positions are saved.
  std::string saved;       // The last of them, or nothing.
  Guarantee guarantee = Guarantee::kAtLeastOnce;
  bool trial = false;        // It must move no live position, and leave nothing behind.
  bool schemas = false;      // The sink's option.
  bool stop_at_end = false;  // The run ends once it has read what the source held at its start.
  bool accepts_changes = false;
  SnapshotRequest snapshot;
  Syntax syntax = Syntax::kJson;  // Of its files.
  // Set if the sink keeps the only true offsets. It reads them anew, and may throw an Outage.
  std::function<std::vector<KeptOffset>()> kept_offsets;
};

// The settings of one kind of source.
class SourceType {
 public:
  struct Traits {
    // It goes on from a confirmed position even without `state`, so output is never replaced.
    bool live = false;
    // It writes each message as a Debezium or plain value in the `record` framing, whatever
    // `framing` says, with "topic", and with "value" as the last member. "key" is valid JSON, and
    // "facts" may give the number of the table's entry in the FactBook.
    bool frames = false;
    bool needs_state = false;
    bool can_resume = true;  // Otherwise it cannot have `state`.
    // It reads a database itself: it writes Debezium's format, and can take snapshots.
    bool database = false;
    // Its offsets can be committed in a transaction.
    bool consumer_group = false;
    std::filesystem::path file;  // The first path or glob, if it reads files, or "-".
    bool follows = false;
    char separator = ',';  // Of CSV.
    std::string name;      // Of its slot or group.
    std::string publication;
  };

  virtual ~SourceType() = default;

  // Declares the keys that only this kind has.
  virtual void Declare(config::Options& options) = 0;
  // Reports mistakes that span them.
  virtual void Validate(const config::Options& /*options*/) {}

  [[nodiscard]] virtual Traits traits() const = 0;
  // The files that it would read now.
  [[nodiscard]] virtual std::vector<std::filesystem::path> Files() const { return {}; }
  // Throws an Outage if the service is away, and a ConfigError for what the file must change.
  [[nodiscard]] virtual std::unique_ptr<Source> Open(const SourceContext& context) const = 0;
};

struct SourceKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<SourceType> (*make)();
};

}  // namespace tailrace
