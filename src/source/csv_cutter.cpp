#include "source/csv_cutter.h"

#include "base/fail.h"
#include "kernels/json_utf8.h"

namespace tailrace {
namespace {

// A record ends where the next spot begins, or the text ends.
std::string_view RecordAt(std::string_view text, std::span<const Spot> spots, size_t number) {
  const size_t end = number + 1 < spots.size() ? spots[number + 1].begin : text.size();
  return text.substr(spots[number].begin, end - spots[number].begin - 1);
}

// What Excel takes from a first line such as `sep=;`.
char DeclaredSeparator(std::string_view line) {
  if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
  if (line.size() < 5 || !(line.starts_with("sep=") || line.starts_with("SEP="))) return 0;
  const char separator = line[4];
  const bool padded_with_it = line.find_first_not_of(separator, 4) == std::string_view::npos;
  return padded_with_it && MaySeparate(separator) ? separator : 0;
}

}  // namespace

size_t CsvCutter::Cut(std::string_view text, bool at_end, Cuts& out) {
  size_t at = 0;
  for (size_t taken = 1; taken > 0 && at < text.size() && !out.full(); at += taken) {
    const std::string_view rest = text.substr(at);
    taken = line_ < dialect_.skip_lines ? SkipTitle(rest) : TakeRecord(rest, at_end, out);
  }
  if (doubtful_header_ && out.count > 0) CheckForTitle(out);
  if (at_end && !header_ && line_ > 0 && dialect_.skip_lines > 0) {
    Fail("the file has no header after the {} lines of source.skip_lines", dialect_.skip_lines);
  }
  return at;
}

size_t CsvCutter::SkipTitle(std::string_view text) {
  const size_t end = text.find('\n');
  if (end == kNone) return text.size();
  ++line_;
  return end + 1;
}

size_t CsvCutter::TakeRecord(std::string_view text, bool at_end, Cuts& out) {
  const std::string_view window = search_.refused ? text : text.substr(0, limit_ + 2);
  const size_t end = search_.FindEnd(
      window, separator(),
      at_end && text.size() == window.size() && (search_.refused || text.size() < limit_ + 2));
  if (end == kNone) {
    return search_.refused || window.size() == limit_ + 2 ? DropLongRecord(window, out) : 0;
  }
  const std::string_view record = text.substr(0, end);
  if (!search_.refused) {
    search_.CheckQuotes(record, separator());
    const uint32_t before = out.count;
    Accept(record.substr(0, record.find_last_not_of('\r') + 1), out);
    out.unterminated = end == text.size() && out.count > before;
  }
  line_ += 1 + search_.dropped_lines + (search_.has_lines ? std::ranges::count(record, '\n') : 0);
  search_ = {};
  return std::min(end + 1, text.size());
}

size_t CsvCutter::DropLongRecord(std::string_view text, Cuts& out) {
  if (!header_) {
    Fail(
        "the header is longer than limits.message_bytes, which is {}. Look for a quote that is not "
        "closed, or for lines that end with a carriage return alone",
        limit_);
  }
  if (!std::exchange(search_.refused, true)) out.AddTooLong(limit_, {line_});
  // One byte stays, since it says whether a quote after it opens a field.
  const size_t dropped = std::exchange(search_.resume, 1) - 1;
  search_.dropped_lines += std::ranges::count(text.substr(0, dropped), '\n');
  return dropped;
}

void CsvCutter::Accept(std::string_view record, Cuts& out) {
  if (!header_) {
    if (!IsEmptyRow(record)) ReadHeading(record);
    return;
  }
  if (IsEmptyRow(record)) {
    using enum Dialect::EmptyRows;
    const bool may_be_null = header_->columns() == 1 && record.empty();
    const bool has_nulls = may_be_null || record.find(separator()) != kNone;
    if (dialect_.empty_rows == kSkip || !(dialect_.empty_rows == kKeep ? has_nulls : may_be_null)) {
      return;
    }
  }
  out.Add(record, {line_});
  out.growth += header_->growth();
}

bool CsvCutter::IsEmptyRow(std::string_view record) const {
  if (std::ranges::all_of(record, [this](char c) { return c == separator(); })) return true;
  const bool may_be_value = header_ && header_->columns() == 1;
  return !may_be_value && std::ranges::all_of(record, [](char c) { return c == ' ' || c == '\t'; });
}

void CsvCutter::ReadHeading(std::string_view record) {
  if (const char declared = DeclaredSeparator(record)) {
    if (dialect_.separator != 0 && dialect_.separator != declared) {
      Fail("the file's `sep=` line names another separator than source.separator");
    }
    dialect_.separator = declared;
    return;
  }
  header_.emplace(record, dialect_, limit_);
  doubtful_header_ = line_;
}

// Otherwise a title's second line would pass as a row, and all true rows be bad records.
void CsvCutter::CheckForTitle(Cuts& out) {
  constexpr uint32_t kSample = 16;
  const uint64_t header_line = *std::exchange(doubtful_header_, std::nullopt);
  int lead = 0;
  for (uint32_t i = 0; i < std::min(out.count, kSample); ++i) {
    const std::string_view record = RecordAt(out.text.view(), out.spots, i);
    if (!record.empty()) lead += header_->HasMoreValues(record) ? 1 : -1;
  }
  // Under several names, one record that is too wide is more likely a bad one.
  if (lead < (header_->columns() == 1 ? 1 : 2)) return;
  out = {};
  line_ = header_line;
  Fail(
      "the lines below this one have more fields, so it seems to be a title. Set "
      "source.skip_lines to the number of lines above the header");
}

Flaws CsvCutter::Convert(Buffer& text, std::span<const Spot> spots) const {
  constexpr size_t kLargestKept = size_t{4} << 20;
  static thread_local Buffer records;
  std::swap(records, text);
  text.Resize(0);
  Flaws flaws;
  const bool is_utf8 = kernels::IsUtf8(records.view());
  for (uint32_t i = 0; i < spots.size(); ++i) {
    std::string flaw = header_->Convert(RecordAt(records.view(), spots, i), is_utf8, text);
    if (!flaw.empty()) flaws.emplace(i, std::move(flaw));
  }
  if (records.capacity() > kLargestKept) records = {};
  return flaws;
}

}  // namespace tailrace
