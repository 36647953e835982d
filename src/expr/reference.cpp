#include "expr/reference.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "expr/functions/table.h"

namespace tailrace::expr {
namespace {

constexpr std::string_view kIntroduction = R"(# Functions

`tailrace reference functions` prints this page from the table that both [stream maps](stream-maps.md)
and [ScEL](scel.md) call into.

`?` marks an optional argument, and `*` any number of them. `str|bytes.lower()` is a method of both
types, and a name without parentheses is an attribute. An operator is shown as a function.
)";

std::string Row(const std::vector<std::string>& cells) {
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string Cell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell.append(c == '|' ? "\\" : "").push_back(c);
  return cell;
}

std::string Code(std::string_view signature) {
  // These are for the parsers: a module's mark, the argument that `fake` gets from its settings,
  // and the mark of one that ScEL converts to text.
  static const RE2 kInternal(R"(^:|\blocales(, )?|\btext_)");
  std::string code(signature);
  RE2::GlobalReplace(&code, kInternal, "");
  return code.empty() ? "" : '`' + Cell(code) + '`';
}

std::string Section(const FunctionGroup& group) {
  std::vector<std::string_view Function::*> languages;
  std::vector<std::string> titles;
  for (const auto language : {&Function::python, &Function::scel}) {
    const auto is_listed = [&](const Function& f) {
      return !f.help.empty() && !(f.*language).empty();
    };
    if (std::ranges::none_of(group.functions, is_listed)) continue;
    languages.push_back(language);
    titles.emplace_back(language == &Function::python ? "Python" : "ScEL");
  }
  titles.emplace_back("Result");
  std::string section = fmt::format("\n## {}\n\n{}{}", group.title, Row(titles),
                                    Row(std::vector<std::string>(titles.size(), "---")));
  for (const Function& function : group.functions) {
    if (function.help.empty()) continue;
    std::vector<std::string> cells;
    cells.reserve(titles.size());
    for (const auto language : languages) cells.push_back(Code(function.*language));
    cells.push_back(Cell(function.help));
    section += Row(cells);
  }
  return section;
}

}  // namespace

std::string FunctionReference() {
  std::string page(kIntroduction);
  for (const FunctionGroup* group : kFunctionTable) page += Section(*group);
  return page;
}

}  // namespace tailrace::expr
