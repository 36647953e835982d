#include "stage/input_tables.h"

#include <algorithm>

#include "model/moment.h"
#include "stage/values.h"
#include "table/sql_name.h"

namespace tailrace::stage {
namespace {

using table::Column;
using table::Storage;
using table::Value;
using table::ValueType;
using Row = std::span<const Value>;

std::string_view BaseTypeOf(ValueType type) {
  if (table::IsInteger(type)) return "INTEGER";
  if (type == ValueType::kFloat || type == ValueType::kDouble) return "FLOAT";
  if (table::IsNumeric(type)) return "NUMERIC";
  if (table::HasDate(type)) return type == ValueType::kDate ? "DATE" : "TIMESTAMP";
  return type == ValueType::kBoolean ? "BOOLEAN" : "STRING";
}

Storage::Table Describe(Storage& storage, const std::string& id) {
  std::optional<Storage::Table> table = storage.Describe(id);
  if (table) return std::move(*table);
  const std::vector<std::string> ids = storage.List();
  const std::vector<std::string_view> names(ids.begin(), ids.end());
  Fail<ConfigError>("the database has no table {}{}", Quoted(id), DidYouMean(id, names));
}

// The rows and columns that one input takes from its table.
class Export {
 public:
  Export(const Run& run, Storage& storage, InputTable input, Memory& memory)
      : run_(run),
        storage_(storage),
        input_(std::move(input)),
        table_(Describe(storage, input_.source)) {
    ChooseColumns();
    ChooseRows(memory);
  }

  // As storage has them.
  void AddStamps();

  [[nodiscard]] uint64_t ToCsv() const;
  uint64_t ToDatabase(Storage& target) const;

 private:
  [[nodiscard]] Column Named(std::string_view name) const;
  void ChooseColumns();
  void ChooseRows(Memory& memory);
  template <typename Take>
  uint64_t Read(const Take& take) const;
  [[nodiscard]] std::string Manifest() const;

  const Run& run_;
  Storage& storage_;
  InputTable input_;
  Storage::Table table_;
  Storage::Selection selection_;
  std::vector<Column> columns_;  // As they are staged.
  std::optional<size_t> stamp_;
  std::vector<std::pair<size_t, Cast>> casts_;
};

Column Export::Named(std::string_view name) const {
  if (table_.has_stamps && name == table::kStampColumn) {
    return {std::string(name), ValueType::kInt64};
  }
  if (const Column* column = ColumnNamed(table_, name)) return *column;
  std::vector<std::string_view> names(table_.columns.size());
  std::ranges::transform(table_.columns, names.begin(), &Column::name);
  Fail<ConfigError>("table {} has no column {}{}", Quoted(input_.source), Quoted(name),
                    DidYouMean(name, names));
}

void Export::ChooseColumns() {
  const auto add = [&](const Column& column) {
    if (column.name == table::kStampColumn) stamp_ = columns_.size();
    selection_.columns.push_back(column.name);
    columns_.push_back({column.name, column.type, column.nullable});
  };
  if (input_.keys.columns.empty()) std::ranges::for_each(table_.columns, add);
  for (const mapping::ColumnMapping& listed : input_.keys.columns) {
    add(Named(listed.source));
    Column& column = columns_.back();
    column.name = listed.destination;
    if (input_.staging != Staging::kSqlite || !listed.converts()) continue;
    casts_.emplace_back(columns_.size() - 1, listed.cast);
    if (const ValueType type = table::ColumnTypeOf(listed.cast.type); type != ValueType::kNull) {
      column.type = type;
    }
  }
  if (columns_.empty()) Fail<ConfigError>("table {} has no columns", Quoted(input_.source));
}

void Export::AddStamps() {
  if (!table_.has_stamps) return;
  selection_.columns.emplace_back(table::kStampColumn);
  columns_.push_back({selection_.columns.back(), ValueType::kTimestamp});
}

void Export::ChooseRows(Memory& memory) {
  const mapping::InputKeys& keys = input_.keys;
  if (const mapping::Where& where = keys.where; where.where) {
    selection_.filters.push_back(
        {Named(where.column).name, where.negated, {where.values.begin(), where.values.end()}});
  }
  if ((keys.changed_since || keys.adaptive) && !table_.has_stamps) {
    Fail<ConfigError>("changed_since needs the column _timestamp, which table {} lacks",
                      Quoted(input_.source));
  }
  if (keys.changed_since)
    selection_.changed_since = keys.changed_since->Resolve(run_.start).Micros();
  if (!keys.adaptive) return;
  if (!table_.last_load) {
    Fail<ConfigError>("changed_since: adaptive needs a table that tailrace loads, unlike {}",
                      Quoted(input_.source));
  }
  const std::string identity = JsonObject().Text(input_.source, input_.destination).json();
  if (const std::optional<int64_t> taken = memory.Taken(identity)) {
    selection_.changed_since = *taken + 1;
  } else {
    run_.runtime.monitor.Info(fmt::format("job {} has not had table {} before, and takes all of it",
                                          Quoted(run_.job.name), Quoted(input_.source)));
  }
  memory.Reach(identity, *table_.last_load);
}

template <typename Take>
uint64_t Export::Read(const Take& take) const {
  uint64_t count = 0;
  std::vector<Value> staged;
  Arena arena;
  const auto in_seconds = [&](Value stamp) {
    const std::optional<Instant> time = ParseDateTime(stamp.text);
    return time ? Value{arena.Copy(std::to_string(time->seconds)), ValueType::kInt64} : stamp;
  };
  storage_.Read(table_, selection_, [&](Row row) {
    run_.CheckStop();
    if (stamp_ || !casts_.empty()) {
      arena.Rewind();
      staged.assign(row.begin(), row.end());
      if (stamp_) staged[*stamp_] = in_seconds(row[*stamp_]);
      row = staged;
    }
    for (const auto& [index, cast] : casts_) {
      try {
        staged[index] = Converted(staged[index], cast, arena);
      } catch (const Error& error) {
        Fail("table {}, column {}: {}", Quoted(input_.source), Quoted(selection_.columns[index]),
             error.what());
      }
    }
    take(row);
    return ++count != input_.keys.limit;
  });
  return count;
}

uint64_t Export::ToCsv() const {
  const std::string name = "in/tables/" + input_.destination;
  CsvOutput csv(run_.folder.Create(name), name);
  for (const Column& column : columns_) csv.Add(column.name);
  csv.EndRecord();
  const uint64_t count = Read([&](Row row) {
    for (const Value& value : row) value.has_text() ? csv.Add(value.text) : csv.AddNull();
    csv.EndRecord();
  });
  csv.Close();
  run_.folder.Write(name + std::string(kManifestEnding), Manifest());
  return count;
}

uint64_t Export::ToDatabase(Storage& target) const {
  // SQLite keeps a decimal's digits only as text, which SQL would not compare as a number.
  const auto for_sql = [](ValueType type) {
    return type == ValueType::kDecimal ? ValueType::kNumber : type;
  };
  std::vector<Column> columns;
  columns.reserve(columns_.size());
  for (const Column& column : columns_) columns.push_back({column.name, for_sql(column.type)});
  table::Load& load = target.Open(input_.destination, {});
  const table::Load::Shape shape = load.Bind(columns);
  std::vector<Value> values;
  const uint64_t count = Read([&](Row row) {
    values.assign(row.begin(), row.end());
    for (Value& value : values) value.type = for_sql(value.type);
    load.Put(shape, values);
    target.Relieve();
  });
  target.Finish();
  const Storage::Table staged = Describe(target, input_.destination);
  for (const Column& column : staged.columns) {
    if (column.type != ValueType::kDecimal) continue;
    run_.runtime.monitor.Warn(
        fmt::format("column {} of {} has more digits than SQLite's numbers, and is staged as text",
                    Quoted(column.name), Quoted(input_.destination)));
  }
  return count;
}

std::string Export::Manifest() const {
  std::vector<std::string> key;
  for (const std::string& name : table_.key) {
    const size_t index = std::ranges::find(selection_.columns, name) - selection_.columns.begin();
    if (index < columns_.size()) key.push_back(columns_[index].name);
  }
  if (key.size() < table_.key.size()) key.clear();  // A part of a key is none.

  std::vector<std::string> names;
  std::vector<std::string> schema;
  for (const Column& column : columns_) {
    names.push_back(column.name);
    const std::string base = JsonObject().Text("type", BaseTypeOf(column.type)).json();
    schema.push_back(JsonObject()
                         .Text("name", column.name)
                         .Raw("data_type", JsonObject().Raw("base", base).json())
                         .Flag("nullable", column.nullable)
                         .Flag("primary_key", std::ranges::count(key, column.name) > 0)
                         .json());
  }
  const std::string& id = input_.source;
  JsonObject manifest;
  manifest.Text("id", id).Text("name", id.substr(id.rfind('.') + 1)).Text("uri", "tailrace:" + id);
  manifest.Texts("primary_key", key).Texts("columns", names).Raw("schema", JsonList(schema));
  if (table_.created) manifest.Time("created", *table_.created);
  if (const std::optional<int64_t> time = table_.last_load) {
    manifest.Time("last_change_date", *time).Time("last_import_date", *time);
  }
  return manifest.Raw("metadata", "[]").Raw("column_metadata", "{}").json() + '\n';
}

std::string AttachSql(const std::filesystem::path& file, std::string_view name) {
  std::string uri = "file:";
  for (const char c : std::filesystem::absolute(file).string()) {
    const bool is_special = c == '%' || c == '?' || c == '#' || static_cast<uint8_t>(c) < ' ';
    uri += is_special ? fmt::format("%{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return fmt::format("ATTACH {} AS {};\n", table::Enclose(uri + "?mode=ro", '\''),
                     table::SqlName(name));
}

// Copies the tables whose ids begin with `prefix`, under the rest of their ids.
size_t CopyTables(const Run& run, Storage& storage, Memory& memory, const std::string& prefix,
                  const std::filesystem::path& file) {
  Storage copy({.path = file}, Storage::Use::kScratch, run.runtime);
  size_t count = 0;
  for (const std::string& id : storage.List()) {
    if (!id.starts_with(prefix)) continue;
    Export whole(run, storage, {Staging::kSqlite, id, id.substr(prefix.size())}, memory);
    whole.AddStamps();
    whole.ToDatabase(copy);
    ++count;
  }
  copy.Commit();
  return count;
}

// A server's tables are copied, since the command is to have no way into it.
void GiveReadOnlyAccess(const Run& run, Storage& storage, Memory& memory) {
  std::string script;
  if (run.job.reads_storage) {
    std::filesystem::path file = run.job.database.path;
    if (!std::filesystem::exists(file)) {
      CopyTables(run, storage, memory, "", file = run.folder.path() / "storage.db");
    }
    script += AttachSql(file, "storage");
  }
  for (size_t number = 0; const std::string& bucket : run.job.attached_buckets) {
    const std::filesystem::path file = run.folder.path() / fmt::format("bucket{}.db", ++number);
    if (CopyTables(run, storage, memory, bucket + '.', file) == 0) {
      Fail<ConfigError>("the database has no table in bucket {}", Quoted(bucket));
    }
    script += AttachSql(file, bucket);
  }
  run.folder.Write(kAttachScript, script);
}

}  // namespace

void StageTables(const Run& run, Storage& storage, Memory& memory) {
  std::vector<Export> exports;
  exports.reserve(run.job.input_tables.size());
  for (const InputTable& input : run.job.input_tables)
    exports.emplace_back(run, storage, input, memory);

  std::optional<Storage> workspace;
  if (run.job.staging == Staging::kSqlite) {
    GiveReadOnlyAccess(run, storage, memory);
    workspace.emplace(table::Address{.path = run.folder.path() / kWorkspace},
                      Storage::Use::kScratch, run.runtime);
  }
  for (size_t i = 0; i < exports.size(); ++i) {
    const InputTable& input = run.job.input_tables[i];
    const uint64_t rows = workspace ? exports[i].ToDatabase(*workspace) : exports[i].ToCsv();
    run.summary.tables_in.push_back({input.source, input.destination, rows});
  }
  if (workspace) workspace->Commit();
}

}  // namespace tailrace::stage
