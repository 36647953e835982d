#include "expr/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/fail.h"
#include "base/names.h"
#include "expr/functions/table.h"
#include "expr/syntax_error.h"

namespace tailrace::expr {
namespace {

std::string_view TakeUntil(std::string_view& text, std::string_view ends) {
  const std::string_view part = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

// `datetime.now` is a method of that kind, and `datetime.datetime.now` a function of the module.
Kinds ReceiversOf(std::string_view name) {
  if (std::ranges::count(name, '.') != 1) return 0;
  Kinds kinds = 0;
  for (std::string_view list = name.substr(0, name.find('.')); !list.empty();) {
    const std::string_view receiver = TakeUntil(list, "|");
    for (auto kind = Value::Kind::kNone; kind <= Value::Kind::kTimeZone;
         kind = static_cast<Value::Kind>(static_cast<int>(kind) + 1)) {
      if (NameOf(kind) == receiver) kinds |= KindsOf(kind);
    }
  }
  return kinds;
}

Signature ParseSignature(std::string_view text, const Function& function) {
  Signature signature{.function = &function, .is_attribute = !text.ends_with(')')};
  // A leading colon keeps a module's member from being taken for a method.
  const bool of_module = text.starts_with(':');
  text.remove_prefix(of_module ? 1 : 0);
  signature.name = TakeUntil(text, "(");
  signature.receivers = of_module ? 0 : ReceiversOf(signature.name);
  if (signature.receivers != 0) signature.name.remove_prefix(signature.name.find('.') + 1);
  while (!text.empty()) {
    std::string_view name = TakeUntil(text, " ,)");
    const bool optional = name.ends_with('?');
    name.remove_suffix(optional ? 1 : 0);
    signature.has_rest |= name.starts_with('*');
    if (!name.empty() && !signature.has_rest) signature.parameters.push_back({name, optional});
  }
  return signature;
}

std::vector<Signature> ListSignatures(std::string_view Function::* language) {
  std::vector<Signature> all;
  for (const FunctionGroup* group : kFunctionTable) {
    for (const Function& function : group->functions) {
      if (!(function.*language).empty())
        all.push_back(ParseSignature(function.*language, function));
    }
  }
  return all;
}

// For each argument of the function, which of the given values it is.
std::vector<uint32_t> Match(const Signature& signature, const Given& given, uint32_t offset) {
  const auto fail = [&](const std::string& cause) {
    throw SyntaxError(fmt::format("{}() {}", signature.name, cause), offset);
  };
  const auto none = static_cast<uint32_t>(given.values.size());
  const size_t first = signature.receivers != 0 ? 1 : 0;
  const size_t positional = given.positional();
  const size_t declared = first + signature.parameters.size();
  if (positional > declared && !signature.has_rest) {
    fail(fmt::format("takes at most {} argument{}", declared - first,
                     declared - first == 1 ? "" : "s"));
  }
  std::vector<uint32_t> order(positional);
  std::iota(order.begin(), order.end(), 0);
  order.resize(std::max(positional, declared), none);
  for (size_t i = 0; i < given.names.size(); ++i) {
    const auto parameter =
        std::ranges::find(signature.parameters, given.names[i], &Signature::Parameter::name);
    if (parameter == signature.parameters.end()) {
      fail(fmt::format("has no argument {}", Quoted(given.names[i])));
    }
    uint32_t& place = order[first + (parameter - signature.parameters.begin())];
    if (place != none) fail(fmt::format("is given {} twice", Quoted(given.names[i])));
    place = static_cast<uint32_t>(positional + i);
  }
  for (size_t i = first; i < declared; ++i) {
    const auto [name, optional] = signature.parameters[i - first];
    if (order[i] == none && !optional) fail(fmt::format("needs the argument {}", Quoted(name)));
  }
  return order;
}

using Callees = std::vector<const Signature*>;

Value CallOnItems(Arguments arguments, Context& context) {
  const auto& callees = arguments[0].box<Callees>();
  const std::span<const Value> given = arguments[1].items();
  for (const Signature* callee : callees) {
    const size_t first = callee->receivers != 0 ? 1 : 0;
    if (first == 1 && (callee->receivers & KindsOf(given[0].kind())) == 0) continue;
    const size_t declared = first + callee->parameters.size();
    const bool fits = given.size() < declared ? callee->parameters[given.size() - first].optional
                                              : given.size() == declared || callee->has_rest;
    if (!fits) continue;
    ListBuilder all(context);
    all.Append(given);
    while (all.size() < declared) all.Add({});
    return callee->function->call(all.items(), context);
  }
  Fail("{}() does not take these arguments", callees[0]->name);
}

}  // namespace

std::span<const Signature> Signatures(Language language) {
  static const std::vector<Signature> kPython = ListSignatures(&Function::python);
  static const std::vector<Signature> kScel = ListSignatures(&Function::scel);
  return language == Language::kPython ? kPython : kScel;
}

const Signature* FindFunction(Language language, std::string_view name) {
  for (const Signature& signature : Signatures(language)) {
    if (signature.name == name && signature.receivers == 0) return &signature;
  }
  return nullptr;
}

Node MakeCall(const Signature& signature, Given given, uint32_t offset, Expression& expression) {
  const Function& function = *signature.function;
  Node call{.op = Node::Op::kCall, .function = &function, .offset = offset};
  for (const uint32_t value : Match(signature, given, offset)) {
    call.children.push_back(value < given.values.size() ? std::move(given.values[value]) : Node());
  }
  expression.by_chance |= function.varies == Function::Varies::kByChance;
  expression.by_clock |= function.varies == Function::Varies::kByClock;
  try {
    if (function.prepare != nullptr) function.prepare(call);
  } catch (const SyntaxError&) {
    throw;
  } catch (const Error& error) {
    throw SyntaxError(error.what(), offset);
  }
  return call;
}

Node MakeMethodCall(std::span<const Signature* const> methods, Given given, uint32_t offset) {
  Node call{.op = Node::Op::kMethod, .constant = Value::Text(methods[0]->name), .offset = offset};
  std::optional<SyntaxError> mismatch;
  for (const Signature* method : methods) {
    try {
      call.overloads.push_back(
          {method->function, method->receivers, Match(*method, given, offset)});
    } catch (const SyntaxError& error) {
      if (!mismatch) mismatch = error;
    }
  }
  if (call.overloads.empty()) throw SyntaxError(*mismatch);
  call.children = std::move(given.values);
  return call;
}

Node MakeSpreadCall(std::span<const Signature* const> callees, Node list, uint32_t offset) {
  static constexpr auto kByVariance =
      std::to_array<Function>({{.call = CallOnItems, .varies = Function::Varies::kNever},
                               {.call = CallOnItems, .varies = Function::Varies::kByChance},
                               {.call = CallOnItems, .varies = Function::Varies::kByClock}});
  const auto boxed = std::make_shared<const Callees>(callees.begin(), callees.end());
  Node call{.op = Node::Op::kCall,
            .function = &kByVariance.at(static_cast<size_t>(callees[0]->function->varies)),
            .offset = offset};
  call.children.push_back(
      {.constant = Value::OfBox(Value::Kind::kAbsent, boxed.get()), .compiled = boxed});
  call.children.push_back(std::move(list));
  return call;
}

}  // namespace tailrace::expr
