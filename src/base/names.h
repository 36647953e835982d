#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tailrace {

// A name in double quotes, safe to print on one line of a terminal.
[[nodiscard]] std::string Quoted(std::string_view name);

// ` (did you mean "total"?)` for the candidate nearest to `name`, or nothing if none is near.
[[nodiscard]] std::string DidYouMean(std::string_view name,
                                     std::span<const std::string_view> candidates);

// Folds ASCII letters only.
[[nodiscard]] bool EqualIgnoringCase(std::string_view a, std::string_view b);

struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;  // NOLINT(*-identifier-naming): the standard's name.
};

// Can be searched with a string_view.
template <typename T>
using NameMap = std::unordered_map<std::string, T, NameHash, std::equal_to<>>;

}  // namespace tailrace
