#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/names.h"
#include "connectors/connectors.h"
#include "connectors/postgres/connection.h"
#include "connectors/postgres/table_values.h"
#include "table/database.h"
#include "table/statements.h"

namespace tailrace {
namespace postgres {
namespace {

using table::Definition;
using table::Rows;
using table::Value;
using table::ValueType;

constexpr std::string_view kDescribe = "read the catalog";
constexpr std::string_view kUniqueViolation = "23505";
constexpr size_t kCopyPieceBytes = size_t{64} << 10;
// Fewer rows are not worth the risk that one of their keys is stored.
constexpr size_t kFewestRowsToCopy = 256;

constexpr table::Database::Traits kTraits = {.name = "PostgreSQL",
                                             .longest_name = 63,
                                             .most_columns = 1600,
                                             .folds_case = false,
                                             .holds_any_text = false};

// A commit that the source is told of must be on disk. Triggers need the user's own search path.
constexpr std::string_view kSession = R"(
  SELECT set_config('synchronous_commit', 'on', false)
  WHERE current_setting('synchronous_commit') = 'off';
  RESET search_path;
  SELECT coalesce(pg_catalog.current_schema(), 'public'))";

constexpr std::string_view kColumns = R"(
  SELECT a.attname, format_type(a.atttypid, -1),
         format_type(CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END, -1),
         a.attnotnull, a.atthasdef OR a.attidentity <> '',
         array_position((i.indkey::int2[])[0:i.indnkeyatts - 1], a.attnum)
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisprimary
  WHERE n.nspname = $1 AND c.relname = $2 AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
  ORDER BY a.attnum)";

constexpr std::string_view kTables = R"(
  SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND has_table_privilege(c.oid, 'SELECT')
    AND n.nspname !~ '^(pg_|information_schema$)')";

constexpr std::string_view kRewritten = R"(
  SELECT FROM pg_class WHERE relkind = 'r' AND relfilenode <> pg_relation_filenode(oid)
    AND oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()) AND relfilenode <> 0)";

constexpr std::string_view kPublished = R"(
  SELECT FROM pg_publication_tables, pg_replication_slots
  WHERE pubname = $1 AND schemaname = $2 AND tablename = $3
    AND slot_name = $4 AND database = current_database())";

// Where an id's schema ends. Keboola's buckets have two parts, and a dot in what `split` adds is
// part of a value.
size_t EndOfSchema(std::string_view id) {
  const std::string_view name = id.substr(0, id.find('@'));
  const size_t first = name.find('.');
  const bool has_stage = id.starts_with("in.") || id.starts_with("out.") || id.starts_with("sys.");
  const size_t second = has_stage ? name.find('.', first + 1) : std::string_view::npos;
  const size_t end = second != std::string_view::npos ? second : first;
  return end == 0 || end + 1 == id.size() ? std::string_view::npos : end;
}

class PostgresDatabase final : public table::Database {
 public:
  PostgresDatabase(const std::string& dsn, bool only_reads, const Runtime& runtime)
      : only_reads_(only_reads), connection_(dsn, Connection::Mode::kLoad, WaiterFor(runtime)) {
    schema_ = connection_.Query("set up the session", std::string(kSession)).Text(0, 0);
    if (only_reads) {
      connection_.Query("begin a transaction", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    }
  }

  [[nodiscard]] const Traits& traits() const override { return kTraits; }

  void Begin() override {
    if (connection_.in_transaction()) return;
    connection_.Query("begin a transaction", "BEGIN; SET CONSTRAINTS ALL DEFERRED");
  }

  void Commit() override {
    if (connection_.in_transaction()) connection_.Query("commit", "COMMIT");
  }

  void Lock(std::string_view name) override {
    const auto number = static_cast<int64_t>(XXH3_64bits(name.data(), name.size()));
    connection_.Query("lock " + Quoted(name), "SELECT pg_advisory_xact_lock($1)",
                      {std::to_string(number)});
  }

  [[nodiscard]] TableName NameOf(std::string_view id) const override {
    const size_t end = EndOfSchema(id);
    if (end == std::string_view::npos) return {schema_, std::string(id)};
    const std::string schema(id.substr(0, end));
    const bool is_own = schema.starts_with("pg_") || schema == "information_schema";
    return {is_own ? '_' + schema : schema, std::string(id.substr(end + 1))};
  }

  [[nodiscard]] bool ReservesColumn(std::string_view name) const override {
    constexpr auto kSystemColumns =
        std::to_array<std::string_view>({"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"});
    return std::ranges::count(kSystemColumns, name) > 0;
  }

  [[nodiscard]] std::vector<TableName> List() override {
    const Result result = connection_.Query(kDescribe, std::string(kTables));
    std::vector<TableName> names;
    names.reserve(result.rows());
    for (int row = 0; row < result.rows(); ++row) {
      names.push_back({result.Text(row, 0), result.Text(row, 1)});
    }
    return names;
  }

  [[nodiscard]] std::optional<Definition> Describe(const TableName& table) override {
    const Result result =
        connection_.Query(kDescribe, std::string(kColumns), {table.space, table.name});
    if (result.rows() == 0) return std::nullopt;
    Definition definition{table};
    std::map<int, std::string> key;
    for (int row = 0; row < result.rows(); ++row) {
      definition.columns.push_back({result.Text(row, 0), TypeOfDeclared(result.View(row, 2)),
                                    !result.Flag(row, 3), result.Flag(row, 4),
                                    result.Text(row, 1)});
      if (!result.IsNull(row, 5)) key[result.Number<int>(row, 5)] = result.Text(row, 0);
    }
    for (auto& [place, name] : key) definition.key.push_back(std::move(name));
    return definition;
  }

  // Even with IF NOT EXISTS, the statement needs a privilege that a loader need not have.
  void MakeRoomFor(const TableName& table) override {
    const auto exists = [&] {
      const std::string sql = "SELECT FROM pg_namespace WHERE nspname = $1";
      return connection_.Query(kDescribe, sql, {table.space}).rows() > 0;
    };
    if (exists()) return;
    Lock(table.space);
    if (exists()) return;
    connection_.Query("create schema " + Quoted(table.space),
                      "CREATE SCHEMA " + SqlName(table.space));
  }

  // By way of text, a float keeps its shortest digits.
  void Retype(const Definition& table, std::span<const table::Column> columns) override {
    Texts changes;
    for (const table::Column& column : columns) {
      const table::Column& stored = *table.Find(column.name);
      changes.push_back(fmt::format("ALTER {0} TYPE {1} USING ({2})::{1}", SqlName(column.name),
                                    TypeSql(column.type), TextSql(stored)));
    }
    connection_.Query(
        "widen table " + Quoted(table.name.Qualified()),
        fmt::format("ALTER TABLE {} {}", SqlName(table.name), fmt::join(changes, ", ")));
  }

  [[nodiscard]] bool Publishes(const TableName& table, const std::string& slot,
                               const std::string& publication) override {
    const Texts parameters = {publication, table.space, table.name, slot};
    return connection_.Query(kDescribe, std::string(kPublished), parameters).rows() > 0;
  }

  [[nodiscard]] std::string_view TypeSql(ValueType type) const override {
    return DeclaredType(type);
  }

  [[nodiscard]] ValueType TypeFor(const Value& value) const override {
    return FitsOwnType(value) ? value.type : ValueType::kText;
  }

  [[nodiscard]] std::string TextSql(const table::Column& column) const override {
    return postgres::TextSql(column);
  }

  [[nodiscard]] std::string AmongSql(const table::Column& column, std::span<const Value> values,
                                     Texts& parameters) const override {
    InputWriter writer;
    std::string& array = parameters.emplace_back();
    for (const Value& value : values) writer.AddElement(value, column.type, array);
    InputWriter::EndArray(array);
    return fmt::format("{}::{} = ANY (${}::text[]::{}[])", SqlName(column.name),
                       TypeSql(column.type), parameters.size(), TypeSql(column.type));
  }

  // It compares bytes, so it serves for every type, and tells 1.0 from 1.00.
  [[nodiscard]] std::string DifferSql(const Texts& a, const Texts& b) const override {
    return fmt::format("ROW({})::record *<> ROW({})::record", fmt::join(a, ", "),
                       fmt::join(b, ", "));
  }

  [[nodiscard]] std::string InputSql(const table::Column& column, size_t index) const override {
    return fmt::format("unnest(${}::text[])::{}", index + 1, column.declared);
  }

  uint64_t Execute(std::string_view action, const std::string& sql,
                   const Texts& parameters) override {
    return connection_.Query(action, sql, parameters).changed();
  }

  void Query(std::string_view action, const std::string& sql, const Texts& parameters,
             const Output& output) override {
    if (output.types.empty()) {
      Give(connection_.Query(action, sql, parameters), output);
      return;
    }
    Begin();
    connection_.Query(action, "DECLARE tailrace NO SCROLL CURSOR FOR " + sql, parameters);
    // To an older snapshot, a table that was widened since looks empty.
    if (only_reads_ && connection_.Query(action, std::string(kRewritten)).rows() > 0) {
      Fail<Outage>("PostgreSQL: cannot {}: it has just been altered. Try again", action);
    }
    while (Give(connection_.Query(action, "FETCH 1000 FROM tailrace"), output)) {
    }
    connection_.Query(action, "CLOSE tailrace");
  }

  void Run(std::string_view action, const std::string& sql, const Rows& rows) override {
    connection_.Query(action, sql, Arrays(rows));
  }

  // COPY takes a third of an upsert's time, but cannot pass over a stored key. After each failure,
  // more loads go by before the next try.
  [[nodiscard]] bool TryBulkInsert(std::string_view action, const Definition& table,
                                   const Rows& rows) override {
    if (table.key.empty()) {
      Copy(action, table.name, rows);
      return true;
    }
    if (rows.rows.size() < kFewestRowsToCopy) return false;
    Restraint& restraint = restraints_[SqlName(table.name)];
    if (restraint.passed++ < restraint.pause) return false;
    connection_.Query(action, "SAVEPOINT tailrace");
    try {
      Copy(action, table.name, rows);
    } catch (const Refused& refused) {
      if (refused.code() != kUniqueViolation) throw;
      connection_.Query(action, "ROLLBACK TO tailrace; RELEASE tailrace");
      restraint = {.pause = 4 * restraint.pause + 4};
      return false;
    }
    connection_.Query(action, "RELEASE tailrace");
    restraint = {};
    return true;
  }

  // One scan of the table serves all the rows.
  uint64_t DeleteEqual(std::string_view action, const Definition& table,
                       const Rows& rows) override {
    const std::string sql = fmt::format(R"(
      WITH gone AS (SELECT ROW(given.*)::text AS image, count(*) AS copies
                    FROM (SELECT {1}) AS given GROUP BY 1),
           found AS (SELECT stored.tableoid AS part, stored.ctid AS place,
                            row_number() OVER (PARTITION BY gone.image) <= gone.copies AS goes
                     FROM {0} AS stored JOIN gone ON ROW({2})::text = gone.image)
      DELETE FROM {0} AS stored USING found
      WHERE found.goes AND stored.ctid = found.place AND stored.tableoid = found.part)",
                                        SqlName(table.name), table::InputsSql(*this, rows),
                                        table::NamesSql(rows.columns, "stored."));
    return Execute(action, sql, Arrays(rows));
  }

 private:
  struct Restraint {
    uint64_t pause = 0;
    uint64_t passed = 0;
  };

  // A sink goes on after a stop, until the drain time is over.
  const Waiter& WaiterFor(const Runtime& runtime) {
    waiter_.BeforeEachWait([&runtime] {
      if (runtime.stop.raised()) runtime.CheckDrainTime("PostgreSQL");
    });
    return waiter_;
  }

  // Returns whether there were rows, and more are wanted.
  static bool Give(const Result& result, const Output& output) {
    std::vector<Value> values(PQnfields(result.get()));
    for (int row = 0; row < result.rows(); ++row) {
      for (size_t i = 0; i < values.size(); ++i) {
        const auto column = static_cast<int>(i);
        const ValueType type = i < output.types.size() ? output.types[i] : ValueType::kText;
        values[i] = result.IsNull(row, column) ? Value() : Value{result.View(row, column), type};
      }
      if (!output.take(values)) return false;
    }
    return result.rows() > 0;
  }

  [[nodiscard]] Texts Arrays(const Rows& rows) {
    Texts arrays(rows.columns.size());
    for (const std::span<const Value> row : rows.rows) {
      for (size_t i = 0; i < arrays.size(); ++i) {
        writer_.AddElement(rows.At(row, i), rows.columns[i].type, arrays[i]);
      }
    }
    std::ranges::for_each(arrays, InputWriter::EndArray);
    return arrays;
  }

  void Copy(std::string_view action, const TableName& table, const Rows& rows) {
    auto row = rows.rows.begin();
    const size_t width = rows.columns.size();
    const auto next_piece = [&] {
      for (piece_.Resize(0); row != rows.rows.end() && piece_.size() < kCopyPieceBytes; ++row) {
        for (size_t i = 0; i < width; ++i) {
          writer_.AddField(rows.At(*row, i), rows.columns[i].type, i + 1 < width ? '\t' : '\n',
                           piece_);
        }
      }
      return piece_.view();
    };
    connection_.CopyIn(
        action,
        fmt::format("COPY {} ({}) FROM STDIN", SqlName(table), table::NamesSql(rows.columns)),
        next_piece);
  }

  bool only_reads_;
  StopSignal never_;
  Waiter waiter_{never_};
  Connection connection_;
  std::string schema_;  // For ids that have none.
  InputWriter writer_;
  Buffer piece_;
  std::map<std::string, Restraint> restraints_;
};

}  // namespace
}  // namespace postgres

table::Database* TailraceConnect(const table::Address& address, bool only_reads,
                                 const Runtime& runtime) {
  if (!postgres::IsWellFormedDsn(address.dsn)) Fail<ConfigError>("dsn: {}", postgres::kDsnForms);
  return new postgres::PostgresDatabase(address.dsn, only_reads, runtime);
}

}  // namespace tailrace
