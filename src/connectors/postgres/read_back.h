#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/postgres/catalog.h"
#include "connectors/postgres/event_writer.h"

namespace tailrace::postgres {

// Fetches unchanged TOAST values, which the stream leaves out, from the table itself. They may be
// newer than the change, and then a later change says the same.
class ReadBack {
 public:
  explicit ReadBack(Catalog& catalog) : catalog_(catalog) {}

  // Leaves no unchanged value in the row. What it puts there lasts until the next call.
  void Complete(const EventWriter& writer, uint32_t transaction, Row& row);

 private:
  // Null if it is gone.
  [[nodiscard]] const CatalogTable::Column* Current(const Shape::Column& column) const;
  // The SQL for its value, in the type that it had at the change.
  [[nodiscard]] std::string Selection(const Shape::Column& column, const CatalogTable::Column& now);
  void Fetch(const Shape& shape, Row& row);

  Catalog& catalog_;
  uint32_t transaction_ = 0;
  std::optional<CatalogTable> table_;  // As it was seen for that transaction.
  Result values_{nullptr};
};

}  // namespace tailrace::postgres
