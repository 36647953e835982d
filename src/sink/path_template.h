#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "sink/name_template.h"

namespace tailrace {

class PathTemplate {
 public:
  struct Expansion {
    std::filesystem::path path;
    std::string values;  // Differs for any two expansions that must not share a file.
  };

  PathTemplate() = default;
  // A relative path starts at `folder`. Throws if it holds an unknown name in braces.
  PathTemplate(std::string_view text, std::filesystem::path folder);

  [[nodiscard]] const NameTemplate& name() const { return name_; }

  [[nodiscard]] bool CanGive(const std::filesystem::path& path) const;

  // No value can add a folder, leave one, or make a hidden file.
  [[nodiscard]] Expansion Expand(const Destination& destination, uint32_t shard) const;

 private:
  std::filesystem::path folder_;
  NameTemplate name_{"-"};
};

}  // namespace tailrace
