#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/buffer.h"
#include "connectors/lake/column_type.h"
#include "model/row.h"

namespace tailrace::lake {

// A column's values, laid out as Arrow has them. Rows are put in rising order, and those that are
// passed over are NULL. Every value must be one that the type was widened for.
class Vector {
 public:
  Vector(const ColumnType& type, size_t expected_rows);

  void Put(size_t row, const RowValue& value, Arena& arena);
  // Into a column of 64 bits.
  void Put(size_t row, int64_t number);
  void Finish(size_t rows);
  // Keeps the memory.
  void Clear();

  // The rest need Finish.

  [[nodiscard]] const ColumnType& type() const { return *type_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] size_t nulls() const { return size_ - known_; }
  [[nodiscard]] const std::vector<uint8_t>& validity() const { return validity_; }
  [[nodiscard]] const std::vector<int32_t>& offsets() const { return offsets_; }
  [[nodiscard]] std::string_view values() const { return values_.view(); }
  [[nodiscard]] const std::vector<Vector>& members() const { return members_; }
  [[nodiscard]] size_t bytes() const;

  // For a column that is not nested. NULL comes last.
  [[nodiscard]] std::strong_ordering Compare(size_t a, size_t b) const;
  // Rows whose prefixes differ are in the order of those.
  [[nodiscard]] uint64_t Prefix(size_t row) const;
  // Whether rows with this prefix are all equal.
  [[nodiscard]] bool Decides(uint64_t prefix) const;

 private:
  template <typename T>
  void Store(size_t row, T value);
  template <typename T>
  [[nodiscard]] T Load(size_t row) const;
  void PutText(size_t row, std::string_view text);
  void PutNested(size_t row, std::string_view json, Arena& arena);
  void Mark(size_t row);
  void Grow(size_t rows);
  // Gives the rows before `row` their ends.
  void Skip(size_t row);
  void End(size_t row, size_t offset);
  [[nodiscard]] bool IsKnown(size_t row) const { return (validity_[row / 8] >> row % 8 & 1) != 0; }
  [[nodiscard]] std::string_view Text(size_t row) const;

  const ColumnType* type_;
  size_t width_;  // In bits, or 0 if the values are not of one size.
  size_t capacity_ = 0;
  size_t size_ = 0;
  size_t known_ = 0;
  std::vector<uint8_t> validity_;
  std::vector<int32_t> offsets_;
  Buffer values_;
  std::vector<Vector> members_;
};

}  // namespace tailrace::lake
