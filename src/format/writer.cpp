#include "format/writer.h"

#include <charconv>

#include "base/fail.h"
#include "base/names.h"
#include "kernels/copy.h"

namespace tailrace {
namespace {

using Instruction = Program::Instruction;
using Code = Instruction::Code;

std::string_view ValueAt(Slot slot, const Writer::Subject& subject) {
  const kernels::Token token = subject.tokens[slot];
  return {subject.input + token.begin(), subject.input + token.end};
}

const Cell& CellOf(const Instruction& instruction, const Writer::Subject& subject) {
  const bool is_old = instruction.image == Program::Image::kOld;
  return subject.batch->at(instruction.cell, is_old ? subject.old_row : subject.new_row);
}

[[noreturn]] void FailUnsent(const Instruction& instruction, const Writer::Subject& subject) {
  const std::string column = Quoted(subject.projection->columns[instruction.column].name);
  if (instruction.code == Code::kKeyCell) {
    Fail("column {} is part of the key, but the message does not hold its value", column);
  }
  Fail(
      "the row moves, so it must be inserted whole, but column {} is an unchanged TOAST value "
      "that no old row holds.\n  Set REPLICA IDENTITY FULL on the table and old_rows: full for it "
      "in source.tables, or drop the column.",
      column);
}

}  // namespace

void Writer::Write(const Program& program, const Subject& subject, const Route& route) {
  const size_t needed = end_.spans + program.instructions.size();
  if (needed > spans_.size()) spans_.resize(2 * needed);
  std::string_view* out = spans_.data() + end_.spans;
  const char* const literals = program.literals.data();
  const char* const input = subject.input;
  const kernels::Token* const tokens = subject.tokens;
  size_t bytes = 0;
  for (const Instruction& instruction : program.instructions) {
    std::string_view span;
    if (instruction.code == Code::kCopy) {
      span = {input + instruction.from.In(tokens), input + instruction.to.In(tokens)};
    } else if (instruction.code == Code::kLiteral) {
      span = {literals + instruction.from.distance, literals + instruction.to.distance};
    } else if (instruction.code == Code::kShard) {
      span = ShardText(route.shard);
    } else if (instruction.code == Code::kSubtable) {
      span = route.every_subtable ? arena_.Copy({&kEverySubtableMark, 1}) : route.subtable;
    } else {
      span = Guarded(instruction, subject);
    }
    *out++ = span;
    bytes += span.size();
  }
  end_ = {needed, end_.bytes + bytes};
}

inline std::string_view Writer::Guarded(const Instruction& instruction,
                                        const Subject& subject) const {
  if (instruction.code == Code::kInsertedValue) {
    for (const Slot slot : {instruction.from.slot, instruction.to.slot}) {
      if (slot != 0 && !placeholder_.Is(ValueAt(slot, subject))) return ValueAt(slot, subject);
    }
    FailUnsent(instruction, subject);
  }
  const Cell& cell = CellOf(instruction, subject);
  if (cell.known() && cell.origin == Cell::Origin::kOwnRow) [[likely]] {
    return cell.json();
  }
  if (instruction.code != Code::kCellIfSent) {
    if (!cell.known()) FailUnsent(instruction, subject);
    return cell.json();
  }
  if (cell.state == Cell::State::kFiller) return cell.json();
  const std::string_view placeholder = ValueAt(instruction.from.slot, subject);
  return instruction.text_placeholder && placeholder.front() != '"' ? placeholder_.text()
                                                                    : placeholder;
}

inline std::string_view Writer::ShardText(uint32_t shard) {
  if (shard == kEveryShard) return arena_.Copy({&kEveryShardMark, 1});
  const std::span<char> digits = arena_.Allocate(10);
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), shard).ptr};
}

void Writer::Flush(Buffer& output) {
  output.Resize(0);
  kernels::CopySpans(std::span(spans_).first(end_.spans), output.Reserve(end_.bytes));
  output.Resize(end_.bytes);
  end_ = {};
}

}  // namespace tailrace
