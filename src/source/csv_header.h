#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "source/csv_fields.h"
#include "source/cutter.h"
#include "source/syntax.h"

namespace tailrace {

// The columns of a CSV file, which turn its records into JSON. No message holds a name, since what
// is taken for the header may be a row.
class CsvHeader {
 public:
  // The record is padded, and has no line end. Throws if it cannot be a header.
  CsvHeader(std::string_view record, Dialect dialect, size_t limit);

  [[nodiscard]] size_t columns() const { return members_.size(); }
  // The most that a record grows by, apart from escapes.
  [[nodiscard]] size_t growth() const { return growth_; }
  [[nodiscard]] bool HasMoreValues(std::string_view record) const;
  // A row of NULLs, as JSON.
  [[nodiscard]] std::string BlankRow() const;

  // Appends a line for a padded record. For a bad one that is a line which the decoder refuses, and
  // the cause is returned.
  [[nodiscard]] std::string Convert(std::string_view record, bool is_utf8, Buffer& out) const;

 private:
  void CheckSeparator(std::string_view record) const;
  [[nodiscard]] std::vector<std::string> ReadNames(std::string_view record);
  [[nodiscard]] std::string Objection(std::string_view record, bool is_utf8) const;
  [[nodiscard]] std::string AppendObject(std::string_view record, Buffer& out) const;
  [[nodiscard]] std::string CheckWidth(CsvFields fields, size_t count) const;
  [[nodiscard]] std::string EncodingFlaw() const;

  Dialect dialect_;
  size_t limit_;
  kernels::ByteSet marks_;
  std::string record_;
  size_t fields_ = 0;  // With those at the end that have no name.
  Buffer member_text_;
  std::vector<std::string_view> members_;  // `{"id":`, `,"name":`
  size_t growth_ = 0;
};

}  // namespace tailrace
