#pragma once

#include <string>
#include <string_view>

namespace tailrace::lake {

inline constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";
inline constexpr std::string_view kOtherFolder = "__OTHER__";

// Lower case, with `_` for each run of other ASCII than letters and digits, and none at the ends.
// Different names may give the same one.
[[nodiscard]] std::string CleanName(std::string_view name);

// What follows the `=` in a folder's name. Different values give different ones, and none is one of
// the two above.
[[nodiscard]] std::string FolderValue(std::string_view value);

// Sixteen digits that stand for the text.
[[nodiscard]] std::string ShortHash(std::string_view text);

}  // namespace tailrace::lake
