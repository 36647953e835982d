#include "stage/output_tables.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "stage/column_name.h"
#include "stage/manifest.h"
#include "stage/staged_rows.h"
#include "stage/values.h"

namespace tailrace::stage {
namespace {

using table::Column;
using table::Storage;
using table::Value;
using table::ValueType;
using Stored = std::optional<Storage::Table>;

// As `out.c-main.orders` is.
bool IsWholeId(std::string_view id) {
  return std::ranges::count(id, '.') == 2 && !id.starts_with('.') && !id.ends_with('.') &&
         id.find("..") == std::string_view::npos;
}

// A destination may be any name that the table sink gives. A file's name is taken for one only if
// it cannot be an accident.
std::string DestinationOf(const Job& job, const OutputTable& output) {
  std::string id = output.destination.empty() ? output.source : output.destination;
  if (output.destination.empty() && id.ends_with(".csv")) id.resize(id.size() - 4);
  if (IsWholeId(id)) return id;
  if (!job.default_bucket.empty()) return fmt::format("{}.{}", job.default_bucket, id);
  if (!output.destination.empty()) return id;
  Fail(
      "the output {} has no destination. Give one in its mapping or manifest, or set "
      "storage.output.default_bucket",
      Quoted(output.source));
}

// A table that a feed has made keeps the names that it has.
std::string NameIn(const Stored& table, std::string_view name) {
  const Column* stored = table ? ColumnNamed(*table, name) : nullptr;
  return stored != nullptr ? stored->name : StorageName(name);
}

table::LoadRules RulesFor(const OutputTable& output, const Stored& table) {
  table::LoadRules rules{.replaces = !output.mapping.incremental.value_or(false),
                         .skips_key_check = output.mapping.skips_key_check.value_or(false)};
  for (const std::string& name : output.Key()) rules.key.push_back(NameIn(table, name));
  return rules;
}

std::vector<std::string> ValuesIn(Storage& workspace, const table::Filter& filter) {
  const Stored table = workspace.Describe(filter.workspace->table);
  const std::string& name =
      filter.workspace->column.empty() ? filter.column : filter.workspace->column;
  const Column* column = table ? ColumnNamed(*table, name) : nullptr;
  if (column == nullptr) {
    Fail("values_from_workspace: there is no staged table {} with a column {}",
         Quoted(filter.workspace->table), Quoted(name));
  }
  std::set<std::string> values;
  workspace.Read(*table, {{column->name}}, [&](std::span<const Value> row) {
    if (row[0].has_text()) values.emplace(row[0].text);
    return true;
  });
  return {values.begin(), values.end()};
}

// One output on its way into its table.
class Import {
 public:
  Import(const Run& run, const OutputTable& output, std::unique_ptr<StagedRows> rows,
         const Stored& table, table::Load& load);

  [[nodiscard]] uint64_t Put(Storage& storage) const;

 private:
  // What is done to a column's values.
  struct Fitting {
    size_t index;
    std::optional<Cast> cast;
    ValueType stored = ValueType::kNull;  // Unless it is text.
    bool null_is_empty = false;
  };

  [[nodiscard]] Column Name(size_t index, const Stored& table) const;
  [[nodiscard]] std::optional<Cast> CastOf(const std::string& name) const;
  [[nodiscard]] static Value Fit(Value value, const Fitting& fitting, Arena& arena);

  const Run& run_;
  const OutputTable& output_;
  std::unique_ptr<StagedRows> rows_;
  table::Load& load_;
  table::Load::Shape shape_;
  std::vector<Column> columns_;
  std::vector<Fitting> fittings_;
};

Import::Import(const Run& run, const OutputTable& output, std::unique_ptr<StagedRows> rows,
               const Stored& table, table::Load& load)
    : run_(run), output_(output), rows_(std::move(rows)), load_(load) {
  const bool is_csv = run.job.staging == Staging::kCsv;
  for (size_t i = 0; i < rows_->columns().size(); ++i) {
    Column column = Name(i, table);
    Fitting fitting{i, CastOf(rows_->columns()[i].name)};
    if (fitting.cast) {
      column.type = table::ColumnTypeOf(fitting.cast->type);
      column.nullable = fitting.cast->nullable;
    }
    const Column* stored = table ? table->Find(column.name) : nullptr;
    // A stored column changes its type only for the values that need it.
    if (stored != nullptr) column.type = ValueType::kNull;
    if (stored != nullptr && stored->type != ValueType::kText) fitting.stored = stored->type;
    fitting.null_is_empty =
        is_csv && (!column.nullable || (stored != nullptr && !stored->nullable));
    columns_.push_back(std::move(column));
    fittings_.push_back(fitting);
  }
  if (columns_.empty()) Fail("the output {} has no columns", Quoted(output.source));
  shape_ = load.Bind(columns_);
  load.RequireEveryColumn(shape_);
  for (const uint32_t index : shape_.key) fittings_.at(index).null_is_empty = is_csv;
  std::erase_if(fittings_, [](const Fitting& fitting) {
    return !fitting.cast && fitting.stored == ValueType::kNull && !fitting.null_is_empty;
  });
}

Column Import::Name(size_t index, const Stored& table) const {
  const Column& staged = rows_->columns()[index];
  const std::string source = Quoted(output_.source);
  if (EqualIgnoringCase(staged.name, table::kStampColumn)) {
    Fail("the output {} has a column _timestamp, which storage sets itself. Drop it", source);
  }
  Column column{NameIn(table, staged.name), staged.type};
  if (column.name.empty()) Fail("column {} of the output {} has no name", index + 1, source);
  for (size_t other = 0; other < index; ++other) {
    if (!EqualIgnoringCase(columns_[other].name, column.name)) continue;
    Fail("columns {} and {} of the output {} would have the same name", other + 1, index + 1,
         source);
  }
  return column;
}

std::optional<Cast> Import::CastOf(const std::string& name) const {
  const auto listed = std::ranges::find_if(output_.columns, [&](const OutputColumn& column) {
    return EqualIgnoringCase(column.name, name);
  });
  if (listed == output_.columns.end() || run_.job.type_support != "authoritative")
    return std::nullopt;
  Cast cast = listed->cast.value_or(Cast());
  cast.nullable = listed->nullable.value_or(true);
  cast.empty_is_null =
      cast.type.kind != Type::Kind::kText && cast.type.kind != Type::Kind::kUnknown;
  // Keboola's library says STRING of every column that it knows nothing of.
  const bool is_idle = !cast.empty_is_null && cast.nullable && cast.length == 0;
  return is_idle ? std::nullopt : std::optional(cast);
}

Value Import::Fit(Value value, const Fitting& fitting, Arena& arena) {
  if (fitting.null_is_empty && !value.has_text()) value = {"", ValueType::kText};
  if (fitting.cast) value = Converted(value, *fitting.cast, arena);
  if (fitting.stored == ValueType::kNull || !value.has_text() || value.type == fitting.stored) {
    return value;
  }
  const std::optional<Value> fitted = table::Conform(value.text, fitting.stored, arena);
  if (!fitted) Fail("the value is not a valid {}, as the stored column is", NameOf(fitting.stored));
  return *fitted;
}

uint64_t Import::Put(Storage& storage) const {
  uint64_t count = 0;
  std::vector<Value> row;
  Arena arena;
  rows_->Read([&](std::span<const Value> staged) {
    run_.CheckStop();
    arena.Rewind();
    row.assign(staged.begin(), staged.end());
    const Column* column = nullptr;
    try {
      for (const Fitting& fitting : fittings_) {
        column = &columns_[fitting.index];
        row[fitting.index] = Fit(row[fitting.index], fitting, arena);
      }
      column = nullptr;
      load_.Put(shape_, row);
    } catch (const Error& error) {
      if (column == nullptr) throw StagedRows::BadRow(error.what());
      Fail<StagedRows::BadRow>("column {}: {}", Quoted(column->name), error.what());
    }
    storage.Relieve();
    ++count;
  });
  return count;
}

}  // namespace

void CheckKeys(const Run& run, Storage& storage) try {
  std::set<std::string> checked;
  for (const OutputTable& output : run.job.output_tables) {
    if (output.destination.empty()) continue;
    const std::string id = DestinationOf(run.job, output);
    if (!checked.insert(storage.catalog().FullId(id)).second) continue;
    std::ignore = storage.Open(id, RulesFor(output, storage.Describe(id)));
  }
} catch (const Outage&) {
  throw;
} catch (const Error& error) {
  throw ConfigError(error.what());
}

OutputTables::OutputTables(const Run& run, bool succeeded) : run_(run) {
  std::vector<OutputTable> outputs = run.job.output_tables;
  if (run.job.staging == Staging::kCsv && (succeeded || run.job.loads_undeclared)) {
    std::vector<std::string> declared(outputs.size());
    std::ranges::transform(outputs, declared.begin(), &OutputTable::source);
    for (std::string& name : Undeclared(run, "out/tables", declared)) {
      outputs.push_back({run.job.staging, std::move(name)});
    }
  }
  for (OutputTable& output : outputs) {
    try {
      ReadManifestOf(output);
    } catch (const Error&) {
      // A command that failed may have left half of one.
      if (succeeded || output.write_always == true) throw;
    }
    if (!succeeded && output.write_always != true) continue;
    if (Exists(output.source)) {
      output.destination = DestinationOf(run.job, output);
      outputs_.push_back(std::move(output));
    } else {
      missing_.push_back(Quoted(output.source));
    }
  }
}

void OutputTables::ReadManifestOf(OutputTable& output) const {
  if (output.source.find('/') != std::string::npos) return;  // A staged table's name may have one.
  OutputTable manifest{.staging = output.staging};
  config::Options options;
  manifest.DeclareForManifest(options);
  ReadManifest(run_, "out/tables/" + output.source, options, [&] { manifest.Validate(options); });
  output.FallBackOn(manifest);
}

bool OutputTables::Exists(const std::string& source) {
  if (run_.job.staging == Staging::kCsv) {
    return run_.folder.KindOf("out/tables/" + source) != Folder::Kind::kMissing;
  }
  if (!workspace_) {
    workspace_.emplace(table::Address{.path = run_.folder.PathOfFile(kWorkspace)},
                       Storage::Use::kScratch, run_.runtime);
  }
  return workspace_->Describe(source).has_value();
}

std::optional<std::string> OutputTables::Missing() const {
  if (missing_.empty()) return std::nullopt;
  return fmt::format("Table sources not found: {}", fmt::join(missing_, ", "));
}

// All are opened and checked before the first row is sent.
std::vector<StageSummary::Table> OutputTables::Load(Storage& storage) {
  std::map<std::string, table::Load*> loads;
  std::vector<Import> imports;
  for (const OutputTable& output : outputs_) {
    const Stored table = storage.Describe(output.destination);
    table::LoadRules rules = RulesFor(output, table);
    rules.deletions = output.mapping.Deletions();
    for (table::Deletion& deletion : rules.deletions) {
      for (table::Filter& filter : deletion.filters) {
        if (filter.workspace) filter.values = ValuesIn(workspace_.value(), filter);
        filter.column = NameIn(table, filter.column);
      }
    }
    table::Load*& load = loads[storage.catalog().FullId(output.destination)];
    if (load == nullptr) {
      load = &storage.Open(output.destination, std::move(rules));
    } else if (rules.replaces || !rules.deletions.empty()) {
      Fail(
          "the output {} is a second one for table {}, so it must be incremental and delete "
          "nothing",
          Quoted(output.source), Quoted(output.destination));
    } else if (!rules.key.empty()) {
      load->RequireKey(rules.key);
    }
    imports.emplace_back(
        run_, output,
        workspace_ ? WorkspaceRows(*workspace_, output) : CsvRows(run_.folder, output), table,
        *load);
  }
  std::vector<StageSummary::Table> loaded;
  loaded.reserve(imports.size());
  for (size_t i = 0; i < imports.size(); ++i) {
    loaded.push_back({outputs_[i].source, outputs_[i].destination, imports[i].Put(storage)});
  }
  return loaded;
}

}  // namespace tailrace::stage
