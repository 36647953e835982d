#include "sink/csv_writer.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/fail.h"
#include "json/strings.h"
#include "kernels/quoting.h"

namespace tailrace {
namespace {

// Sparse rows can have any number of shapes. Past this, new ones are looked up name by name.
constexpr size_t kMostLearntBytes = size_t{8} << 20;

constexpr char kFormulaGuard = '\'';

// A minus, digits, and perhaps a fraction and an exponent.
bool IsNegativeNumber(std::string_view text) {
  const auto take = [&](std::string_view choices) {
    const bool found = !text.empty() && choices.find(text.front()) != std::string_view::npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto take_digits = [&] {
    const size_t count = std::ranges::find_if_not(text, IsDigit) - text.begin();
    text.remove_prefix(count);
    return count > 0;
  };
  if (!take("-") || !take_digits() || (take(".") && !take_digits())) return false;
  if (!take("eE")) return text.empty();
  take("+-");
  return take_digits() && text.empty();
}

inline bool CouldBeFormula(std::string_view text) {
  if (text.empty() || text.front() > '@' || IsDigit(text.front())) return false;
  const size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos) return false;
  switch (text[first]) {
    case '-':
      return !IsNegativeNumber(text);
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
    columns.push_back(Shown(json::Unescape(Inside(member.name))));
  }
  return columns;
}

std::string CsvWriter::HeaderOf(const Table& table) {
  arena_.Reset();
  cells_.clear();
  size_t size = 0;
  for (const std::string& column : table.columns_) {
    size += cells_.emplace_back(arena_.Copy(column)).size();
  }
  Buffer header;
  WriteCells(size, header);
  return std::string(header.view());
}

inline std::string_view CsvWriter::CellOf(std::string_view json, bool escaped) {
  if (json.front() != '"') return json.front() == 'n' ? std::string_view() : json;
  std::string_view text = Inside(json);
  if (escaped) {
    char* const bytes = arena_.Allocate(text.size()).data();
    text = {bytes, json::Unescape(text, bytes)};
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
  char* const next = out.Reserve(2 * size + 3 * cells_.size());
  out.Resize(kernels::WriteCsvRecord(cells_, separator_, next) - out.data());
}

}  // namespace tailrace
