#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/names.h"
#include "kernels/json.h"
#include "kernels/shape_trie.h"
#include "tailrace/error.h"

namespace tailrace {

// Writes flat JSON rows as CSV records.
class CsvWriter {
 public:
  // A row has a column that the header has no place for.
  class UnknownColumn : public Error {
   public:
    using Error::Error;  // The text is its name, in quotes.
  };

  // A header, with what has been learnt of the rows under it.
  class Table {
   public:
    // `columns` are as the header shows them, and there is at least one.
    explicit Table(std::vector<std::string> columns);

    [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

   private:
    friend class CsvWriter;

    std::vector<std::string> columns_;
    NameMap<uint32_t> column_named_;
    kernels::ShapeTrie shapes_;
    std::vector<std::vector<uint32_t>> orders_;  // For each shape, the column of each value.
  };

  CsvWriter(char separator, bool escapes_formulas)
      : separator_(separator), escapes_formulas_(escapes_formulas) {}

  // A name as a header shows it, before any quoting.
  [[nodiscard]] std::string Shown(std::string_view name) const;
  // A row is valid JSON, ends with a line feed and is padded. Throws unless it has members.
  [[nodiscard]] std::vector<std::string> ColumnsOf(std::string_view row);
  [[nodiscard]] std::string HeaderOf(const Table& table);

  // Throws, with nothing written, if the row does not fit.
  void Write(std::string_view row, Table& table, Buffer& out);

 private:
  void ListMembers(std::string_view row);
  void FillByName(std::string_view row, Table& table);
  void Learn(std::string_view row, Table& table);
  [[nodiscard]] std::string_view CellOf(std::string_view json, bool escaped);
  void WriteCells(size_t size, Buffer& out) const;
  void WriteQuoting(bool (*needs_quotes)(std::string_view), Buffer& out) const;

  char separator_;
  bool escapes_formulas_;
  size_t learnt_bytes_ = 0;

  Arena arena_;
  std::vector<std::string_view> cells_;
  std::vector<kernels::Token> tokens_;
  std::vector<kernels::JsonMember> members_;
  std::vector<uint32_t> order_;
};

}  // namespace tailrace
