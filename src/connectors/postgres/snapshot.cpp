#include "connectors/postgres/snapshot.h"

#include <algorithm>
#include <utility>

#include "base/names.h"

namespace tailrace::postgres {
namespace {

// Takes a field of COPY's text format, and undoes its escapes in place.
Datum TakeField(std::span<char>& line) {
  constexpr std::string_view kLetters = "bfnrtv";
  constexpr std::string_view kMeanings = "\b\f\n\r\t\v";
  const std::string_view rest(line.data(), line.size());
  const std::string_view field = rest.substr(0, rest.find('\t'));
  char* const first = line.data();
  line = line.subspan(std::min(field.size() + 1, line.size()));
  size_t at = field.find('\\');
  if (at == std::string_view::npos) return {Datum::State::kText, field};
  if (field == "\\N") return {};
  char* out = first + at;
  for (; at < field.size(); ++at) {
    if (field[at] != '\\' || at + 1 == field.size()) {
      *out++ = field[at];
      continue;
    }
    const size_t letter = kLetters.find(field[++at]);
    *out++ = letter == std::string_view::npos ? field[at] : kMeanings[letter];
  }
  return {Datum::State::kText, {first, out}};
}

RowId TakeRowId(std::span<char>& line) {
  const Oid table = LeadingNumber<Oid>(TakeField(line).text);
  const std::string_view ctid = TakeField(line).text;  // (17,3)
  return {table, LeadingNumber<uint32_t>(ctid.substr(ctid.find('(') + 1)),
          LeadingNumber<uint32_t>(ctid.substr(ctid.find(',') + 1))};
}

std::string Copying(const CatalogTable& table) {
  return "copy table " + Quoted(table.name.Qualified());
}

}  // namespace

void CheckCopyable(const CatalogTable& table) {
  const std::string name = Quoted(table.name.Qualified());
  if (!table.readable) {
    Fail(
        "table {}: the role may not read it for its snapshot. Grant it SELECT on {}, and USAGE on "
        "the schema",
        name, SqlName(table.name));
  }
  if (table.row_security) {
    Fail("table {}: row-level security would hide rows from its snapshot. Give the role BYPASSRLS",
         name);
  }
}

Snapshot::Snapshot(Catalog& catalog, EventStyle& style, const ExportedSnapshot& exported,
                   const Roster& roster)
    : catalog_(catalog),
      connection_(catalog.connection()),
      style_(style),
      point_(exported.point),
      stamp_{.lsn = point_, .committed_ms = NowMillis()} {
  connection_.Query("open the snapshot",
                    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT " +
                        SqlText(exported.name));
  for (const Oid oid : roster.ToCopy()) {
    std::optional<CatalogTable> table = catalog_.Describe(oid);
    if (!table) Fail<Outage>("PostgreSQL: a table was dropped as its snapshot began");
    // The next attempt judges the new names.
    if (table->names != roster.Find(oid)->names) {
      Fail<Outage>("PostgreSQL: table {} was renamed or moved as its snapshot began",
                   Quoted(table->name.Qualified()));
    }
    CheckCopyable(*table);
    Lock(*table);
    tables_.push_back(std::move(*table));
  }
}

// A table that is truncated or rewritten after the snapshot's point looks empty in it. The lock
// prevents that from now on, and its files show whether it happened in the moment before.
void Snapshot::Lock(const CatalogTable& table) {
  connection_.Query(Copying(table),
                    fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", table.Rows()));
  const Result unchanged = connection_.Query(Copying(table), R"(
      SELECT to_regclass($2)::oid = $1::oid AND bool_and(relfilenode = coalesce(pg_relation_filenode(oid), 0))
      FROM pg_class WHERE oid = ANY (array_append(ARRAY(SELECT relid::oid FROM pg_partition_tree($1::oid)), $1::oid)))",
                                             {std::to_string(table.oid), SqlName(table.name)});
  if (!unchanged.Flag(0, 0)) {
    Fail<Outage>("PostgreSQL: table {} was rewritten as its snapshot began",
                 Quoted(table.name.Qualified()));
  }
}

const Shape& Snapshot::OpenTable() {
  const CatalogTable& table = tables_.front();
  return writer_.emplace(ShapeOf(table.AsRelation(), table, {}, catalog_), style_).shape();
}

void Snapshot::Truncate(Piece& piece) const {
  Shape shape = writer_->shape();
  shape.starts_copy = true;
  piece.Add(EventWriter(std::move(shape), style_), {Event::Op::kTruncate}, stamp_,
            RowId{tables_.front().oid});
}

void Snapshot::StartCopy() {
  const CatalogTable& table = tables_.front();
  std::string columns = "tableoid, ctid";
  for (const Shape::Column& column : writer_->shape().columns)
    columns += ", " + SqlName(column.name);
  connection_.Query(Copying(table),
                    fmt::format("COPY (SELECT {} FROM {} WHERE {}) TO STDOUT", columns,
                                table.Rows(), catalog_.RowFilter(table.oid)));
  row_.resize(writer_->shape().columns.size());
}

bool Snapshot::CopyRows(Piece& piece) {
  if (!std::exchange(copy_started_, true)) StartCopy();
  while (connection_.copying() && !piece.full()) {
    if (const std::span<char> line = connection_.Receive(); !line.empty()) {
      AddRow(line.first(line.size() - 1), piece);
    } else if (connection_.copying()) {
      connection_.AwaitInput();
    }
  }
  return !piece.empty();
}

void Snapshot::AddRow(std::span<char> line, Piece& piece) {
  const RowId id = TakeRowId(line);
  for (Datum& datum : row_) datum = TakeField(line);
  piece.Add(*writer_, {Event::Op::kRead, nullptr, &row_}, stamp_, id);
  ++rows_;
}

uint64_t Snapshot::CloseTable() {
  tables_.pop_front();
  copy_started_ = false;
  if (finished()) connection_.Query("close the snapshot", "COMMIT");
  return std::exchange(rows_, 0);
}

}  // namespace tailrace::postgres
