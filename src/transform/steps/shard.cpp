#include "kernels/shard.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "config/fields.h"
#include "transform/routing.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

using kernels::ShardHash;

// In the enum's order.
constexpr auto kHashes = std::to_array<std::pair<std::string_view, ShardHash>>(
    {{"xxh3", ShardHash::kXxh3}, {"crc32", ShardHash::kCrc32}, {"murmur2", ShardHash::kMurmur2}});

class ShardStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("count", config::Integer(count_, 1, std::numeric_limits<int32_t>::max()),
                     "The number of shards.");
    options.Optional("columns", config::ColumnPatterns(columns_),
                     "The columns to hash, whose texts are joined by `.`. Without it, the key.");
    options.Optional("exclude_columns", config::ColumnPatterns(excluded_),
                     "Columns to leave out of `columns`.");
    options.Optional("random", config::Flag(random_),
                     "Spreads an insert-only table evenly. Any other table goes by its key.");
    options.Optional("hash", config::Choice(hash_, {kHashes.begin(), kHashes.end()}),
                     "`crc32` gives Data Transfer's numbers, and reads columns in the row's order. "
                     "`murmur2` is Kafka's.");
    routing_.Declare(options);
    options.Optional("independent", config::Flag(independent_),
                     "Declares that each shard feeds a replica of its own, so that a row may move "
                     "between shards of one topic or stream.");
  }

  void Validate(const config::Options& options) override {
    if (random_ && !columns_.empty()) options.Report("random", "give columns or random, not both");
    if (!excluded_.empty() && columns_.empty()) {
      options.Report("exclude_columns", "exclude_columns needs columns, such as \".*\" for all");
    }
  }

  [[nodiscard]] bool depends_on_shape() const override {
    const auto is_one_column = [](const config::Pattern& pattern) {
      return pattern.plain() && pattern.text().find('.') == std::string::npos;
    };
    return !std::ranges::all_of(columns_, is_one_column) ||
           (hash_ == ShardHash::kCrc32 && columns_.size() != 1);
  }

  void Bind(Binder& binder) const override {
    const bool has_rows = binder.schema().coverage != Schema::Coverage::kNoRow;
    // A truncate goes to every shard, whatever places the rows.
    if (!has_rows) binder.Shard(count_, {}, independent_);
    binder.Rule(fmt::format("shard {} {}", count_, kHashes.at(static_cast<size_t>(hash_)).first));
    if (random_ && binder.schema().insert_only) {
      if (binder.schema().coverage == Schema::Coverage::kPartial) {
        binder.Refuse("its rows are spread at random, so a tombstone cannot find its shard");
      }
      binder.Add([this](Batch& batch, Workspace& workspace) { Deal(batch, workspace); });
      binder.Shard(count_, {}, independent_);
    } else if (!columns_.empty()) {
      BindColumns(binder, routing_.Find(binder, columns_, excluded_));
    } else if (!binder.projection().key.empty()) {
      BindColumns(binder, binder.projection().key);
    } else if (has_rows) {
      binder.Refuse(std::string("its rows go to shards by key, and the feed does not give one. "
                                "Declare it in source.tables, as in {key: [id]}, or ") +
                    (random_ ? "declare insert_only: true there" : "give the step `columns`"));
    }
  }

 private:
  void BindColumns(Binder& binder, std::vector<ColumnIndex> found) const {
    if (found.empty()) return;
    if (hash_ == ShardHash::kCrc32 && found.size() > 1) {
      binder.SortInRowOrder(found);
      binder.NeedRowOrder();
    }
    binder.Add([this, columns = routing_.Read(binder, found, "picks the shard")](
                   Batch& batch, Workspace& workspace) { Hash(columns, batch, workspace); });
    binder.Shard(count_, found, independent_);
    binder.PlaceBy(found);
  }

  void Deal(Batch& batch, Workspace& workspace) const {
    for (const uint32_t row : batch.selection) {
      batch.routes[row].shard = static_cast<uint32_t>(workspace.random++ % count_);
    }
  }

  void Hash(std::span<const RoutingColumn> columns, Batch& batch, Workspace& workspace) const {
    const size_t count = batch.selection.size();
    const std::span<bool> unknown = workspace.arena.Make<bool>(count);
    const auto parts = workspace.arena.Allocate<std::span<std::string_view>>(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      parts[i] = RoutingTexts(columns[i], batch, workspace, unknown);
    }
    const auto texts = JoinTexts(parts, ".", workspace.arena);
    const auto shards = workspace.arena.AllocatePadded<uint32_t>(count);
    kernels::ShardTexts(hash_, texts, count_, shards.data());
    for (size_t i = 0; i < count; ++i) {
      batch.routes[batch.selection[i]].shard = unknown[i] ? kEveryShard : shards[i];
    }
  }

  uint32_t count_ = 0;
  config::Patterns columns_;
  config::Patterns excluded_;
  bool random_ = false;
  ShardHash hash_ = ShardHash::kXxh3;
  RoutingOptions routing_;
  bool independent_ = false;
};

}  // namespace

const StepKind kShardStep = {"shard", "Gives each row a shard number, from 0 to `count` - 1.",
                             MakeStep<ShardStep>};

}  // namespace tailrace
