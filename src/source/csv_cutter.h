#pragma once

#include <optional>

#include "source/csv_header.h"
#include "source/csv_search.h"

namespace tailrace {

// Finds the header and the records of a CSV file, which needs the text in order, but only its
// quotes and line feeds. The fields are left to Convert.
class CsvCutter final : public Cutter {
 public:
  CsvCutter(size_t limit, Dialect dialect) : limit_(limit), dialect_(std::move(dialect)) {}

  size_t Cut(std::string_view text, bool at_end, Cuts& out) override;
  [[nodiscard]] uint64_t line() const override { return line_; }
  Flaws Convert(Buffer& text, std::span<const Spot> spots) const override;

  [[nodiscard]] const std::optional<CsvHeader>& header() const { return header_; }

 private:
  static constexpr size_t kNone = std::string_view::npos;

  struct Search : CsvSearch {
    bool refused = false;  // The record has gone out as too long.
    uint64_t dropped_lines = 0;
  };

  // Each returns how much it has taken, which is nothing if the text is too short.
  size_t SkipTitle(std::string_view text);
  size_t TakeRecord(std::string_view text, bool at_end, Cuts& out);
  size_t DropLongRecord(std::string_view text, Cuts& out);

  void Accept(std::string_view record, Cuts& out);
  void ReadHeading(std::string_view record);
  void CheckForTitle(Cuts& out);
  [[nodiscard]] bool IsEmptyRow(std::string_view record) const;
  [[nodiscard]] char separator() const {
    return dialect_.separator != 0 ? dialect_.separator : ',';
  }

  size_t limit_;
  Dialect dialect_;
  uint64_t line_ = 0;
  Search search_;
  std::optional<CsvHeader> header_;
  std::optional<uint64_t> doubtful_header_;  // Its line, until records have been seen.
};

}  // namespace tailrace
