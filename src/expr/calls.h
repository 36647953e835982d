#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/tree.h"

// How parsers find the table's functions, and call them.

namespace tailrace::expr {

enum class Language : uint8_t { kPython, kScel };

struct Signature {
  struct Parameter {
    std::string_view name;
    bool optional;
  };

  const Function* function;
  std::string_view name;  // Without its receivers.
  Kinds receivers;        // None, unless it is a method or an attribute.
  bool is_attribute;      // Or a constant, such as `datetime.UTC`.
  bool has_rest;
  std::vector<Parameter> parameters;  // Without the receiver and the rest.
};

[[nodiscard]] std::span<const Signature> Signatures(Language language);
// One that is no method. Null if there is none.
[[nodiscard]] const Signature* FindFunction(Language language, std::string_view name);

// What a call gives. The last of the values have the names.
struct Given {
  std::vector<Node> values;
  std::vector<std::string> names;

  [[nodiscard]] size_t positional() const { return values.size() - names.size(); }
};

// These throw SyntaxError if the arguments do not fit.
[[nodiscard]] Node MakeCall(const Signature& signature, Given given, uint32_t offset,
                            Expression& expression);
// The first value is the receiver. Each of `methods` has one name.
[[nodiscard]] Node MakeMethodCall(std::span<const Signature* const> methods, Given given,
                                  uint32_t offset);
// Of a function, or of methods, on the items of a list, which are matched on each row.
[[nodiscard]] Node MakeSpreadCall(std::span<const Signature* const> callees, Node list,
                                  uint32_t offset);

}  // namespace tailrace::expr
