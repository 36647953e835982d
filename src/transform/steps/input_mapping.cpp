#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/fail.h"
#include "config/fields.h"
#include "model/value.h"
#include "transform/mapping/mapped_columns.h"
#include "transform/routing.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

using Subject = config::Rule::Subject;

constexpr std::string_view kTimestamp = "_timestamp";

// One entry of Keboola's `storage.input.tables`.
class TableMapping {
 public:
  void Declare(config::Options& options) {
    const auto read_source = [this](const config::Node& node) {
      source_ = {config::Pattern::Exact(node.Text(), Subject::kTable, node)};
    };
    options.Required("source", {"name", "", read_source}, "It names the table.");
    options.Optional("destination", config::Text(destination_),
                     "Its new name. A bare one keeps the schema.");
    keys_.Declare(options);
    options.Optional("keep_internal_timestamp_column", config::Flag(adds_timestamp_),
                     "Adds the column `_timestamp`: the change's commit time in Unix seconds.");
    routing_.Declare(options, /*is_filter=*/true);
    mapping::DeclareHosted("load_type", options, "copy");
    for (const std::string_view key :
         {"use_view", "overwrite", "source_search", "source_branch_id", "file_type"}) {
      mapping::DeclareHosted(key, options);
    }
  }

  void Validate(const config::Options& options) {
    keys_.Validate(options);
    adds_timestamp_ |=
        std::ranges::count(keys_.columns, kTimestamp, &mapping::ColumnMapping::source) > 0;
    columns_ = mapping::MappedColumns(keys_.columns);
    window_ = {keys_.changed_since, keys_.limit};
    if (keys_.where.where) {
      compared_ = {
          config::Pattern::Exact(keys_.where.column, Subject::kColumn, *keys_.where.where)};
    }
    if (!destination_.empty() && TableName::Parse(destination_).name.empty()) {
      options.Report("destination", "the new name is empty");
    }
  }

  [[nodiscard]] const mapping::InputKeys& keys() const { return keys_; }
  [[nodiscard]] bool depends_on_shape() const { return !columns_.empty() || adds_timestamp_; }

  [[nodiscard]] bool Matches(TableNames names) const {
    return std::ranges::any_of(names, [&](auto& name) { return source_.front().Matches(name); });
  }

  [[nodiscard]] Step::Renaming Renaming(TableNames names) const {
    TableName name = destination_.empty() ? names.back() : TableName::Parse(destination_);
    if (name.space.empty()) name.space = names.back().space;
    return {name, source_.front().rule()};
  }

  [[nodiscard]] Step::Hides hides() const {
    return {.rows = !compared_.empty() || window_.since || window_.limit != 0,
            .values = !columns_.empty()};
  }

  void Bind(Binder& binder) const {
    if (!compared_.empty()) Filter(binder);
    if (window_.since) binder.Rule("since " + keys_.changed_since_text);
    if (window_.since || window_.limit != 0) binder.AddWindow(window_);
    if (adds_timestamp_) AddTimestamp(binder);
    if (columns_.empty()) return;

    mapping::MappedColumns::Places places = columns_.Find(binder, routing_.if_present);
    for (const ColumnIndex column : binder.AllColumns()) {
      const bool is_asked_for =
          adds_timestamp_ && binder.projection().columns[column].name == kTimestamp;
      if (std::ranges::count(places, column) == 0 && !is_asked_for) binder.Drop(column);
    }
    columns_.Bind(places, binder);
    std::vector<ColumnIndex> order;
    for (const std::optional<ColumnIndex> column : places) {
      if (column && binder.Has(*column)) order.push_back(*column);
    }
    binder.Arrange(order);
  }

 private:
  void Filter(Binder& binder) const {
    const std::vector<ColumnIndex> found = routing_.Find(binder, compared_);
    if (found.empty()) return;
    const mapping::Where& where = keys_.where;
    if (binder.projection().columns[found.front()].masked) {
      binder.RefuseComparingMasked(where.column);
    }
    binder.Rule(where.negated ? "ne" : "eq");
    for (const std::string& value : where.values) binder.Rule(value);
    binder.Add([&where, read = routing_.Read(binder, found, "filters rows")](Batch& batch,
                                                                             Workspace& workspace) {
      const RoutingColumn& column = read.front();
      const auto verdicts = workspace.arena.Allocate<expr::Verdict>(batch.selection.size());
      for (size_t i = 0; i < verdicts.size(); ++i) {
        const Cell& cell = batch.at(column.cell, batch.selection[i]);
        verdicts[i] = column.Usable(cell) ? expr::kFalse : expr::kUnknown;
        if (verdicts[i] == expr::kUnknown) continue;
        try {
          const bool is_null = cell.state == Cell::State::kNull;
          const std::string_view text =
              is_null ? "" : ValueText(cell, column.type, workspace.arena);
          verdicts[i] = where.Keeps(text) ? expr::kTrue : expr::kFalse;
        } catch (const Error& error) {
          workspace.FailRow(batch.routes[batch.selection[i]], column.name, error.what());
        }
      }
      KeepRows(verdicts, read, column.step, batch);
    });
    binder.Filter(found, routing_.unknown_old_row != UnknownOldRow::kStop);
  }

  // Rows that were exported from Keboola have their own.
  static void AddTimestamp(Binder& binder) {
    const ColumnIndex column = binder.Named(kTimestamp);
    if (binder.Has(column)) return;
    const uint32_t cell = binder.NewCell();
    binder.NeedCommitTime();
    binder.Add([cell](Batch& batch, Workspace& workspace) {
      for (const uint32_t row : batch.selection) {
        Cell& time = batch.at(cell, row) = NullCell();
        const std::optional<int64_t> micros = batch.extras[row].commit_micros;
        if (!micros) continue;
        const fmt::format_int digits(Instant::FromCount(*micros, 6).seconds);
        time.Replace(workspace.arena.Copy({digits.data(), digits.size()}), false);
        time.state = Cell::State::kValue;
      }
    });
    binder.Define(column,
                  {cell, {Type::Kind::kNumber, Type::Variety::kInt64}, {.varies = true}, "commit"});
  }

  config::Patterns source_;
  std::string destination_;
  mapping::InputKeys keys_;
  bool adds_timestamp_ = false;
  RoutingOptions routing_;

  config::Patterns compared_;
  Window window_;
  mapping::MappedColumns columns_;
};

class InputMappingStep final : public Step {
 public:
  void Declare(config::Options& options) override { mappings_.emplace_back().Declare(options); }
  void Validate(const config::Options& options) override { mappings_.back().Validate(options); }

  bool ReadWhole(const config::Node& node) override {
    if (!node.is_list()) return false;
    config::Each("", [this](const config::Node& item) {
      config::Section(mappings_.emplace_back()).read(item);
    }).read(node);
    return true;
  }

  [[nodiscard]] Hides hides() const override {
    return {.tables = true,
            .rows = Any([](const TableMapping& table) { return table.hides().rows; }),
            .values = Any([](const TableMapping& table) { return table.hides().values; })};
  }

  [[nodiscard]] Hides HidesOf(const Binder& binder) const override {
    const TableMapping* mapping = MappingFor(binder.turn());
    return mapping != nullptr ? mapping->hides() : Hides();
  }

  [[nodiscard]] bool depends_on_shape() const override {
    return Any([](const TableMapping& table) { return table.depends_on_shape(); });
  }
  [[nodiscard]] bool counts_messages() const override { return needs().one_run; }

  [[nodiscard]] Needs needs() const override {
    Needs all;
    for (const TableMapping& table : mappings_) {
      const mapping::InputKeys& keys = table.keys();
      all.one_run |= keys.limit != 0;
      all.position |= keys.adaptive;
      all.start_time |= keys.changed_since && keys.changed_since->is_relative();
    }
    return all;
  }

  [[nodiscard]] std::optional<Renaming> Rename(TableNames names) const override {
    const std::vector<const TableMapping*> matching = Matching(names);
    if (matching.empty()) return std::nullopt;
    return matching.front()->Renaming(names);
  }

  // A table that is listed again is copied.
  [[nodiscard]] std::vector<Renaming> Copies(TableNames names) const override {
    std::vector<Renaming> copies;
    const std::vector<const TableMapping*> matching = Matching(names);
    for (size_t i = 1; i < matching.size(); ++i) copies.push_back(matching[i]->Renaming(names));
    return copies;
  }

  void Bind(Binder& binder) const override {
    const TableMapping* mapping = MappingFor(binder.turn());
    if (mapping == nullptr) {
      binder.DropTable();
      return;
    }
    std::set<std::string> destinations;
    for (const TableMapping* each : Matching(binder.names_so_far())) {
      const std::string name = each->Renaming(binder.names_so_far()).name.Qualified();
      if (destinations.insert(name).second) continue;
      binder.Refuse(fmt::format("two mappings have the destination {}", Quoted(name)));
    }
    mapping->Bind(binder);
  }

 private:
  [[nodiscard]] bool Any(bool (*test)(const TableMapping&)) const {
    return std::ranges::any_of(mappings_, test);
  }

  [[nodiscard]] std::vector<const TableMapping*> Matching(TableNames names) const {
    std::vector<const TableMapping*> matching;
    for (const TableMapping& table : mappings_) {
      if (table.Matches(names)) matching.push_back(&table);
    }
    return matching;
  }

  [[nodiscard]] const TableMapping* MappingFor(const Binder::Turn& turn) const {
    for (const TableMapping* table : Matching(turn.names_so_far)) {
      if (!turn.makes_copy || table->Renaming(turn.names_so_far).name == *turn.name_after) {
        return table;
      }
    }
    return nullptr;
  }

  std::deque<TableMapping> mappings_;  // Options refer to each where it is.
};

}  // namespace

const StepKind kInputMappingStep = {
    "input_mapping",
    "Keboola's table input mapping, or a list of them. Tables that none names are dropped. See "
    "[Shaping](shaping.md#input_mapping).",
    MakeStep<InputMappingStep>};

}  // namespace tailrace
