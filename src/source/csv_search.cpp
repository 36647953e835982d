#include "source/csv_search.h"

#include <algorithm>

#include "base/fail.h"
#include "kernels/marks.h"

namespace tailrace {
namespace {

// Its field's later lines must not pass for records.
[[noreturn]] void FailUnclosed() {
  Fail(
      "a quote is not closed, or one within its field is not written twice, so nothing says where "
      "this record ends. Mend it in the file");
}

// For a record whose quotes do not say so by their places.
bool SeemsToEndInQuotes(std::string_view record, char separator) {
  if (std::ranges::count(record, '"') % 2 == 0) return false;
  const std::string_view rest = record.substr(record.rfind('"') + 1);
  return !rest.empty() && rest.front() != separator && rest.front() != '\r';
}

}  // namespace

size_t CsvSearch::FindEnd(std::string_view text, char separator, bool at_end) {
  static constexpr kernels::ByteSet kQuotesAndLineFeeds{{'"', '\n', '"', '"', '"', '"'}};
  kernels::Marks marks(text, kQuotesAndLineFeeds, resume);
  size_t at = marks.Next();
  for (; at < text.size(); at = marks.Next()) {
    if (text[at] == '\n') {
      if (!quoted) return at;
      has_lines = field_has_lines = true;
    } else if (!quoted) {
      quoted = at == 0 || text[at - 1] == separator;
      field_has_lines = false;
    } else if (at + 1 == text.size()) {
      quoted = !at_end;
      break;
    } else if (const char next = text[at + 1]; next == '"') {
      marks.Next();
    } else if (next == separator || next == '\r' || next == '\n') {
      quoted = false;
    } else if (field_has_lines) {
      FailUnclosed();
    } else {
      quoted = false;
      misquoted = true;
    }
  }
  resume = at;
  if (!at_end) return std::string_view::npos;
  if (quoted && field_has_lines) {
    Fail(
        "the file is cut off within a quoted field, or this record's quote is not closed. Copy the "
        "file again, or mend the record");
  }
  return text.size();
}

void CsvSearch::CheckQuotes(std::string_view record, char separator) const {
  if (misquoted && SeemsToEndInQuotes(record, separator)) FailUnclosed();
}

}  // namespace tailrace
