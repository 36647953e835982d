#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

// The names that a row gives a step's columns, as one text: each after its size in four bytes.

namespace tailrace {

inline void AppendName(std::string_view name, std::string& names) {
  const auto size = static_cast<uint32_t>(name.size());
  names.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(name);
}

[[nodiscard]] inline std::string_view TakeName(std::string_view& names) {
  uint32_t size = 0;
  std::memcpy(&size, names.data(), sizeof(size));
  const std::string_view name = names.substr(sizeof(size), size);
  names.remove_prefix(sizeof(size) + size);
  return name;
}

[[nodiscard]] inline std::vector<std::string> DistinctNames(std::string_view names) {
  std::vector<std::string> distinct;
  for (std::unordered_set<std::string_view> seen; !names.empty();) {
    const std::string_view name = TakeName(names);
    if (seen.insert(name).second) distinct.emplace_back(name);
  }
  return distinct;
}

}  // namespace tailrace
