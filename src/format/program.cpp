#include "format/program.h"

#include <utility>

#include "json/strings.h"

namespace tailrace {

using Code = Program::Instruction::Code;

void ProgramBuilder::Literal(std::string_view text) {
  FlushCopy();
  AppendLiteral(text);
}

void ProgramBuilder::Copy(const char* begin, const char* end) {
  if (begin == end) return;
  if (begin != copy_.data() + copy_.size()) FlushCopy();
  copy_ = {copy_.empty() ? begin : copy_.data(), end};
}

void ProgramBuilder::Add(const Program::Instruction& instruction) {
  FlushCopy();
  program_.instructions.push_back(instruction);
}

void ProgramBuilder::Next(bool& any, std::string_view name) {
  if (std::exchange(any, true)) Literal(",");
  if (name.data() != nullptr) Literal(json::Quote(name) + ':');
}

Program ProgramBuilder::Finish() {
  FlushCopy();
  return std::move(program_);
}

void ProgramBuilder::FlushCopy() {
  const std::string_view copy = std::exchange(copy_, {});
  if (copy.empty()) return;
  const Anchor from = exemplar_.AnchorOf(copy.data());
  const Anchor to = exemplar_.AnchorOf(copy.data() + copy.size());
  // A run with no hole is constant, and as a literal it can merge with its neighbours.
  if (from.slot == to.slot) {
    AppendLiteral(copy);
  } else {
    program_.instructions.push_back({.code = Code::kCopy, .from = from, .to = to});
  }
}

void ProgramBuilder::AppendLiteral(std::string_view text) {
  std::vector<Program::Instruction>& instructions = program_.instructions;
  if (instructions.empty() || instructions.back().code != Code::kLiteral) {
    const Anchor end{0, static_cast<uint32_t>(program_.literals.size())};
    instructions.push_back({.code = Code::kLiteral, .from = end, .to = end});
  }
  program_.literals.Append(text);
  instructions.back().to.distance = static_cast<uint32_t>(program_.literals.size());
}

}  // namespace tailrace
