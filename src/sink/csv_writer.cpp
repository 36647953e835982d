#include "sink/csv_writer.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/fail.h"
#include "json/strings.h"
#include "kernels/json_utf8.h"
#include "kernels/quoting.h"
#include "model/number.h"
#include "source/syntax.h"

namespace tailrace {
namespace {

// Sparse rows can have any number of shapes. Past this, new ones are looked up name by name.
constexpr size_t kMostLearntBytes = size_t{8} << 20;

constexpr char kFormulaGuard = '\'';

// A spreadsheet may split at any of these, and so start a cell in the middle of ours.
constexpr std::string_view kUsualSeparators = ",;\t";

bool HasUsualSeparator(std::string_view cell) {
  return cell.find_first_of(kUsualSeparators) != std::string_view::npos;
}

// Bare, it would be trimmed, or make the header look like a row, like JSON or like another dialect.
bool IsDoubtfulName(std::string_view name) {
  return HasUsualSeparator(name) || name.find('|') != std::string_view::npos ||
         name.starts_with(' ') || name.ends_with(' ') || name.starts_with('{') ||
         name.starts_with('[') || name.starts_with(kByteOrderMark) ||
         std::ranges::all_of(name, IsDigit);
}

inline bool CouldBeFormula(std::string_view text) {
  if (text.empty() || text.front() > '@' || IsDigit(text.front())) return false;
  const size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos) return false;
  switch (text[first]) {
    case '-':
      return !IsNumeral(text);
    case '=':
    case '+':
    case '@':
    case '\t':
    case '\r':
    case '\n':
      return true;
    default:
      return false;
  }
}

std::string_view Inside(std::string_view quoted) { return {quoted.data() + 1, quoted.size() - 2}; }

}  // namespace

CsvWriter::Table::Table(std::vector<std::string> columns) : columns_(std::move(columns)) {
  for (uint32_t i = 0; i < columns_.size(); ++i) column_named_.emplace(columns_[i], i);
}

std::string CsvWriter::Shown(std::string_view name) const {
  std::string shown(escapes_formulas_ && CouldBeFormula(name) ? 1 : 0, kFormulaGuard);
  return shown += name;
}

void CsvWriter::ListMembers(std::string_view row) {
  const char* first = kernels::SkipBlanks(row.data());
  if (*first != '{') Fail("the message is not a row, so CSV cannot hold it");
  kernels::ListMembers(first, members_);
}

std::vector<std::string> CsvWriter::ColumnsOf(std::string_view row) {
  ListMembers(row);
  if (members_.empty()) {
    Fail("the first row has no columns, so it cannot give the CSV header. Set columns on the sink");
  }
  std::vector<std::string> columns;
  columns.reserve(members_.size());
  for (const kernels::JsonMember& member : members_) {
    columns.emplace_back(CellOf(member.name, member.name_escaped));
  }
  return columns;
}

std::string CsvWriter::HeaderOf(const Table& table) {
  arena_.Reset();
  cells_.clear();
  for (const std::string& column : table.columns_) cells_.push_back(arena_.Copy(column));
  Buffer header;
  WriteQuoting(IsDoubtfulName, header);
  return std::string(header.view());
}

inline std::string_view CsvWriter::CellOf(std::string_view json, bool escaped) {
  if (json.front() != '"') return json.front() == 'n' ? std::string_view() : json;
  std::string_view text = Inside(json);
  if (escaped) {
    char* const bytes = arena_.Allocate(text.size()).data();
    text = {bytes, json::Unescape(text, bytes)};
    if (text.find('\xed') != std::string_view::npos && !kernels::IsUtf8(text)) {
      Fail("a string has half a surrogate pair, which CSV in UTF-8 cannot hold");
    }
  }
  if (escapes_formulas_ && CouldBeFormula(text)) [[unlikely]] {
    char* const guarded = arena_.Allocate(text.size() + 1).data();
    *guarded = kFormulaGuard;
    return {guarded, std::ranges::copy(text, guarded + 1).out};
  }
  return text;
}

void CsvWriter::Write(std::string_view row, Table& table, Buffer& out) {
  arena_.Reset();
  cells_.assign(table.columns_.size(), {});
  if (tokens_.size() < cells_.size() + 2) tokens_.resize(cells_.size() + 2);
  const uint32_t shape = table.shapes_.Match(row.data(), 0, tokens_.data());
  if (shape == kernels::ShapeTrie::kNoShape) {
    FillByName(row, table);
  } else {
    const kernels::Token* token = tokens_.data();
    for (const uint32_t column : table.orders_[shape]) {
      ++token;
      cells_[column] = CellOf(token->In(row.data()), token->escaped());
    }
  }
  WriteCells(row.size(), out);
}

void CsvWriter::FillByName(std::string_view row, Table& table) {
  ListMembers(row);
  order_.clear();
  const std::span<bool> filled = arena_.Make<bool>(cells_.size());
  for (const kernels::JsonMember& member : members_) {
    const auto entry = table.column_named_.find(CellOf(member.name, member.name_escaped));
    // A formula's guard can make two names alike.
    if (entry == table.column_named_.end() || std::exchange(filled[entry->second], true)) {
      throw UnknownColumn(Quoted(json::Unescape(Inside(member.name))));
    }
    cells_[entry->second] = CellOf(member.value, member.value_escaped);
    order_.push_back(entry->second);
  }
  if (learnt_bytes_ < kMostLearntBytes) Learn(row, table);
}

void CsvWriter::Learn(std::string_view row, Table& table) {
  std::string shape;
  const char* copied = row.data();
  for (const kernels::JsonMember& member : members_) {
    shape.append(copied, member.value.data());
    shape += HoleByte(kernels::kAnyHole);
    copied = member.value.data() + member.value.size();
  }
  shape.append(copied, row.data() + row.size());
  const size_t earlier_bytes = table.shapes_.bytes();
  if (table.shapes_.Add(shape, table.orders_.size()) < table.orders_.size()) return;
  table.orders_.push_back(order_);
  learnt_bytes_ += table.shapes_.bytes() - earlier_bytes + order_.size() * sizeof(uint32_t);
}

// `size` is at least that of all the cells.
void CsvWriter::WriteCells(size_t size, Buffer& out) const {
  char* const start = out.Reserve(2 * size + 3 * cells_.size());
  const std::string_view record(start, kernels::WriteCsvRecord(cells_, separator_, start));
  const auto is_in_a_cell = [&](char c) {
    return c != separator_ && record.find(c) != std::string_view::npos;
  };
  if (escapes_formulas_ && std::ranges::any_of(kUsualSeparators, is_in_a_cell)) {
    WriteQuoting(HasUsualSeparator, out);
  } else {
    out.Resize(out.size() + record.size());
  }
}

// Also quotes some cells that RFC 4180 would leave bare.
void CsvWriter::WriteQuoting(bool (*needs_quotes)(std::string_view), Buffer& out) const {
  for (const std::string_view& cell : cells_) {
    // A cell is quoted if it holds the separator, so its own first byte serves as that.
    const char mark = !cell.empty() && needs_quotes(cell) ? cell.front() : separator_;
    char* const end = kernels::WriteCsvRecord({&cell, 1}, mark, out.Reserve(2 * cell.size() + 3));
    if (&cell != &cells_.back()) end[-1] = separator_;
    out.Resize(end - out.data());
  }
}

}  // namespace tailrace
