// The filter grammar.

#include "expr/filter_parser.h"
#include "tests/fuzz/fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tailrace;
  const std::string_view text = fuzz::TextOf(data, size);
  try {
    for (const expr::Term& term : expr::ParseFilter(text)) {
      fuzz::Require(!term.literals.empty(), "a term has a literal");
      for (const expr::Literal& literal : term.literals) {
        fuzz::Require(literal.kind == term.kind(), "a list holds one kind");
      }
    }
  } catch (const expr::SyntaxError& error) {
    fuzz::Require(error.Explain(text, true).ends_with('^'), "a mistake is pointed at");
  }
  return 0;
}
