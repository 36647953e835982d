#include "connectors/postgres/read_back.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/names.h"

namespace tailrace::postgres {

void ReadBack::Complete(const EventWriter& writer, uint32_t transaction, Row& row) {
  const Shape& shape = writer.shape();
  if (transaction != transaction_ || !table_ || table_->oid != shape.oid) {
    catalog_.AwaitVisible(transaction);
    table_ = catalog_.Describe(shape.oid);
    transaction_ = transaction;
  }
  if (table_) Fetch(shape, row);
  // The row has gone or moved since, so a later change removes or replaces this one.
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i].state == Datum::State::kUnchanged) row[i] = writer.Unknown(i);
  }
}

const CatalogTable::Column* ReadBack::Current(const Shape::Column& column) const {
  const auto found =
      std::ranges::find(table_->columns, column.number, &CatalogTable::Column::number);
  return found == table_->columns.end() || found->dropped ? nullptr : &*found;
}

std::string ReadBack::Selection(const Shape::Column& column, const CatalogTable::Column& now) {
  using Kind = ColumnType::Kind;
  const Kind kind = column.type.kind;
  const bool takes_any_text =
      (kind == Kind::kText || kind == Kind::kJson || kind == Kind::kXml) && !column.type.is_array();
  if (now.type == column.type_oid || takes_any_text) return SqlName(now.name);
  const Result type = catalog_.connection().Query("name a type", "SELECT format_type($1, -1)",
                                                  {std::to_string(column.type_oid)});
  return fmt::format("{}::text::{}", SqlName(now.name), type.View(0, 0));
}

// Every identity column must match. Those are all that a filter can have read, so a later state
// of the row that the filter would hide is not found.
void ReadBack::Fetch(const Shape& shape, Row& row) {
  std::vector<size_t> missing;
  std::vector<std::string> selected;
  std::vector<std::string> conditions;
  std::vector<std::string> parameters;
  bool retyped = false;
  for (size_t i = 0; i < row.size(); ++i) {
    const CatalogTable::Column* column = Current(shape.columns[i]);
    if (shape.columns[i].in_old_row) {
      if (column == nullptr || row[i].state != Datum::State::kText) return;
      parameters.emplace_back(row[i].text);
      conditions.push_back(
          fmt::format("{} {} ${}", SqlName(column->name), column->equals, parameters.size()));
    } else if (column != nullptr && row[i].state == Datum::State::kUnchanged) {
      missing.push_back(i);
      selected.push_back(Selection(shape.columns[i], *column));
      retyped |= column->type != shape.columns[i].type_oid;
    }
  }
  if (missing.empty() || conditions.empty()) return;
  try {
    values_ = catalog_.connection().Query(
        "read an unchanged TOAST value from table " + Quoted(table_->name.Qualified()),
        fmt::format("SELECT {} FROM {} WHERE {} LIMIT 1", fmt::join(selected, ", "), table_->Rows(),
                    fmt::join(conditions, " AND ")),
        parameters);
  } catch (const Outage&) {
    throw;
  } catch (const Error& error) {
    if (!retyped) throw;
    Fail("{}. Its column has changed type since the update. Drop the slot, and run with --snapshot",
         error.what());
  }
  if (values_.rows() == 0) return;
  for (int field = 0; const size_t i : missing) {
    row[i] =
        values_.IsNull(0, field) ? Datum{} : Datum{Datum::State::kText, values_.View(0, field)};
    ++field;
  }
}

}  // namespace tailrace::postgres
