#include "format/writer.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/names.h"
#include "kernels/copy.h"

namespace tailrace {
namespace {

using Value = Program::Value;
using Code = Value::Code;

std::string_view ValueAt(Slot slot, const Writer::Subject& subject) {
  return subject.tokens[slot].In(subject.input);
}

const Cell& CellOf(const Value& value, const Writer::Subject& subject) {
  const bool is_old = value.image == Program::Image::kOld;
  return subject.batch->at(value.cell, is_old ? subject.old_row : subject.new_row);
}

[[noreturn]] void FailUnsent(const Value& value, const Writer::Subject& subject) {
  const std::string column = Quoted(subject.projection->columns[value.column].name);
  if (value.code == Code::kKeyCell) {
    Fail("column {} is part of the key, but the message does not hold its value", column);
  }
  Fail(
      "the row moves, so it must be inserted whole, but column {} is an unchanged TOAST value "
      "that no old row holds.\n  Set REPLICA IDENTITY FULL on the table and old_rows: full for it "
      "in source.tables, or drop the column.",
      column);
}

}  // namespace

inline std::string_view Writer::Find(const Value& value, const Subject& subject,
                                     const Route& route) {
  if (value.code <= Code::kInsertedCell) {
    const Cell& cell = CellOf(value, subject);
    if (cell.known() && cell.origin == Cell::Origin::kOwnRow) [[likely]] {
      return cell.json();
    }
  } else if (value.code == Code::kShard && route.shard != kEveryShard) {
    const std::span<char> digits = arena_.Allocate(10);
    return {digits.data(),
            std::to_chars(digits.data(), digits.data() + digits.size(), route.shard).ptr};
  }
  return FindUnusual(value, subject, route);
}

void Writer::Write(const Program& program, const Subject& subject, const Route& route) {
  const size_t needed = end_.spans + program.spans.size();
  if (needed > spans_.size()) spans_.resize(2 * needed);
  std::string_view* const spans = spans_.data() + end_.spans;
  std::ranges::copy(program.spans, spans);
  size_t bytes = program.literals.size();
  const char* const input = subject.input;
  const kernels::Token* const tokens = subject.tokens;
  for (const Program::Copy& copy : program.copies) {
    const uint32_t begin = copy.from.In(tokens);
    const uint32_t size = copy.to.In(tokens) - begin;
    spans[copy.span] = {input + begin, size};
    bytes += size;
  }
  for (const Value& value : program.values) {
    const std::string_view span = Find(value, subject, route);
    spans[value.span] = span;
    bytes += span.size();
  }
  end_ = {needed, end_.bytes + bytes};
}

std::string_view Writer::FindUnusual(const Value& value, const Subject& subject,
                                     const Route& route) {
  if (value.code == Code::kLooseRow) return LooseRow(subject);
  if (value.code == Code::kShard) return arena_.Copy({&kEveryShardMark, 1});
  if (value.code == Code::kSubtable) {
    return route.every_subtable ? arena_.Copy({&kEverySubtableMark, 1}) : route.subtable;
  }
  if (value.code == Code::kInsertedValue) {
    for (const Slot slot : {value.slot, value.other_slot}) {
      if (slot != 0 && !placeholder_.Is(ValueAt(slot, subject))) return ValueAt(slot, subject);
    }
    FailUnsent(value, subject);
  }
  const Cell& cell = CellOf(value, subject);
  if (value.code != Code::kCellIfSent) {
    if (!cell.known()) FailUnsent(value, subject);
    return cell.json();
  }
  if (cell.state == Cell::State::kFiller) return cell.json();
  const std::string_view sent = ValueAt(value.slot, subject);
  if (!value.typed) return sent;
  if (subject.projection->columns[value.column].type.kind == Type::Kind::kBytes) {
    return placeholder_.bytes();
  }
  return sent.front() == '"' ? sent : placeholder_.text();
}

// Makes the edits that ProgramBuilder::Edit would, for this one message.
std::string_view Writer::LooseRow(const Subject& subject) {
  const kernels::Token row = subject.tokens[subject.layout->loose_row];
  size_t size = 0;
  row_spans_.clear();
  const auto add = [&](const char* begin, size_t count) {
    row_spans_.emplace_back(begin, count);
    size += count;
  };
  uint32_t copied = row.begin();
  const auto replace = [&](uint32_t begin, uint32_t end) {
    add(subject.input + copied, begin - copied);
    copied = end;
  };
  uint32_t gap = 0;
  bool any = false;
  subject.layout->ForEachMember(subject.tokens, [&](const LooseMember& member) {
    const Projection::Output& column = subject.projection->columns[member.column];
    if (gap == 0) gap = member.start;
    if (column.dropped || !any) replace(gap, column.dropped ? member.value.end : member.start);
    if (!column.dropped && column.rewritten) {
      replace(member.value.begin(), member.value.end);
      const Cell& cell = subject.batch->at(column.cell, subject.new_row);
      add(cell.data, cell.size);
    }
    any |= !column.dropped;
    gap = member.value.end;
  });
  replace(row.end, row.end);
  if (row_spans_.size() == 1) return row_spans_.front();
  char* edited = arena_.AllocatePadded<char>(size).data();
  return {edited, kernels::CopySpans(row_spans_, edited)};
}

void Writer::Flush(Buffer& output) {
  output.Resize(0);
  kernels::CopySpans(std::span(spans_).first(end_.spans), output.Reserve(end_.bytes));
  output.Resize(end_.bytes);
  end_ = {};
}

}  // namespace tailrace
