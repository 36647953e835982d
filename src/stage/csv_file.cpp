#include "stage/csv_file.h"

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "kernels/json_utf8.h"
#include "kernels/quoting.h"
#include "source/csv_search.h"

namespace tailrace::stage {
namespace {

constexpr size_t kBlock = size_t{256} << 10;
constexpr size_t kLongestRecord = size_t{64} << 20;

// PowerShell and Excel write UTF-16, and mark it.
std::string EncodingOf(const File& file) {
  std::string start(2, '\0');
  const bool is_read = ::pread(file.descriptor(), start.data(), start.size(), 0) > 0;
  return is_read && (start == "\xff\xfe" || start == "\xfe\xff") ? "UTF-16" : "";
}

}  // namespace

CsvInput::CsvInput(File file, CsvStyle style)
    : file_(std::move(file)),
      reader_(file_, EncodingOf(file_)),
      style_(style),
      marks_(CsvFields::MarksFor(style.delimiter)) {}

bool CsvInput::Next() {
  line_ = next_line_;
  for (CsvSearch search;; ReadMore()) {
    const std::string_view rest = text_.view().substr(used_);
    if (rest.empty() && ended_) return false;
    const size_t end = search.FindEnd(rest, style_.delimiter, ended_);
    if (std::min(end, rest.size()) > kLongestRecord) {
      Fail("the record is longer than {} MiB. Look for a quote that is not closed",
           kLongestRecord >> 20);
    }
    if (end == std::string_view::npos) continue;
    const std::string_view record = rest.substr(0, end);
    search.CheckQuotes(record, style_.delimiter);
    used_ += std::min(end + 1, rest.size());
    next_line_ += 1 + (search.has_lines ? std::ranges::count(record, '\n') : 0);
    Split(record.substr(0, record.find_last_not_of('\r') + 1));
    return true;
  }
}

void CsvInput::ReadMore() {
  text_.DropFront(std::exchange(used_, 0));
  const size_t kept = text_.size();
  ended_ = reader_.Read(kBlock, text_) == TextReader::Result::kEnd;
  SwapEnclosures({text_.Reserve(0) - (text_.size() - kept), text_.size() - kept});
}

void CsvInput::Split(std::string_view record) {
  if (!kernels::IsUtf8(record)) Fail("the text is not UTF-8");
  arena_.Rewind();
  cells_.clear();
  CsvFields fields(record, marks_);
  while (!fields.done()) cells_.push_back(TextOf(fields.Next()));
  if (!fields.flaw().empty()) throw Error(std::string(fields.flaw()));
}

inline std::string_view CsvInput::TextOf(CsvFields::Field field) {
  if (field.text.empty() && !field.quoted) return {};
  if (field.plain && style_.enclosure == '"') [[likely]]
    return field.text;
  char* const start = arena_.Allocate(field.text.size()).data();
  char* end = start;
  for (size_t at = 0; at < field.text.size(); at += field.quoted && end[-1] == '"' ? 2 : 1) {
    *end++ = field.text[at];
  }
  SwapEnclosures({start, end});
  return {start, end};
}

// The parser knows only double quotes, so another enclosure changes places with them, and back.
void CsvInput::SwapEnclosures(std::span<char> text) const {
  if (style_.enclosure == '"') return;
  for (char& byte : text) {
    if (byte == '"' || byte == style_.enclosure) byte = byte == '"' ? style_.enclosure : '"';
  }
}

void CsvOutput::EndRecord() {
  // Most readers pass over an empty line.
  if (cells_.size() == 1 && cells_[0].empty()) cells_[0] = arena_.Copy("");
  size_t room = 0;
  for (const std::string_view cell : cells_) room += 2 * cell.size() + 3;
  const char* end = kernels::WriteCsvRecord(cells_, ',', text_.Reserve(room));
  text_.Resize(end - text_.data());
  cells_.clear();
  arena_.Rewind();
  if (text_.size() >= kBlock) Flush();
}

void CsvOutput::Flush() {
  if (file_.Write(text_.view()) != text_.size())
    Fail("cannot write {}: {}", Quoted(name_), SystemCause());
  text_.Resize(0);
}

void CsvOutput::Close() {
  Flush();
  if (!file_.Close()) Fail("cannot write {}: {}", Quoted(name_), SystemCause());
}

}  // namespace tailrace::stage
