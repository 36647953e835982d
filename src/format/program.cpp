#include "format/program.h"

#include <utility>

#include "json/strings.h"

namespace tailrace {

void ProgramBuilder::Literal(std::string_view text) {
  FlushCopy();
  AppendLiteral(text);
}

void ProgramBuilder::Copy(const char* begin, const char* end) {
  if (begin == end) return;
  if (begin != copy_.data() + copy_.size()) FlushCopy();
  copy_ = {copy_.empty() ? begin : copy_.data(), end};
}

void ProgramBuilder::Add(Program::Value value) {
  FlushCopy();
  value.span = AddOpenSpan();
  program_.values.push_back(value);
}

uint32_t ProgramBuilder::AddOpenSpan() {
  literal_sizes_.push_back(0);
  return static_cast<uint32_t>(literal_sizes_.size() - 1);
}

void ProgramBuilder::Next(bool& any, std::string_view name) {
  if (std::exchange(any, true)) Literal(",");
  if (name.data() != nullptr) Literal(json::Quote(name) + ':');
}

Program ProgramBuilder::Finish() {
  FlushCopy();
  const char* literal = program_.literals.data();
  for (const size_t size : literal_sizes_) {
    program_.spans.emplace_back(literal, size);
    literal += size;
  }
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
    program_.copies.push_back({AddOpenSpan(), from, to});
  }
}

void ProgramBuilder::AppendLiteral(std::string_view text) {
  if (text.empty()) return;
  if (literal_sizes_.empty() || literal_sizes_.back() == 0) literal_sizes_.push_back(0);
  literal_sizes_.back() += text.size();
  program_.literals.Append(text);
}

}  // namespace tailrace
