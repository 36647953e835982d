#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "sink/sink.h"

namespace tailrace {

// A path that may hold {table}, {shard} and {topic}.
class PathTemplate {
 public:
  enum class Name : uint8_t { kNone, kTable, kShard, kTopic };

  struct Expansion {
    std::filesystem::path path;
    std::string values;  // Differs for any two expansions that must not share a file.
  };

  PathTemplate() = default;
  // A relative path starts at `folder`. Throws if it holds an unknown name in braces.
  PathTemplate(std::string_view text, std::filesystem::path folder);

  [[nodiscard]] bool Has(Name name) const;
  [[nodiscard]] bool is_fixed() const { return parts_.size() == 1; }

  // No value can add a folder, leave one, or make a hidden file.
  [[nodiscard]] Expansion Expand(const Destination& destination, uint32_t shard) const;

 private:
  struct Part {
    std::string text;
    Name then;
  };

  std::filesystem::path folder_;
  std::vector<Part> parts_ = {{"-", Name::kNone}};
};

}  // namespace tailrace
