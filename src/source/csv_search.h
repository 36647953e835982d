#pragma once

#include <string_view>

namespace tailrace {

// How far the search for the end of one CSV record has come.
struct CsvSearch {
  // The index of the record's line feed, the text's size if it ends without one, or npos if more
  // text is needed. The text is padded, and starts with the record. Throws the cause.
  [[nodiscard]] size_t FindEnd(std::string_view text, char separator, bool at_end);
  // Throws if the record that was found may go on in the next line.
  void CheckQuotes(std::string_view record, char separator) const;

  size_t resume = 0;
  bool quoted = false;
  bool has_lines = false;
  bool field_has_lines = false;  // Of the last quoted one.
  bool misquoted = false;        // Text has followed a closing quote.
};

}  // namespace tailrace
