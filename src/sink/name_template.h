#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sink/sink.h"

namespace tailrace {

// A path or a topic that may hold {table}, {shard} and {topic}.
class NameTemplate {
 public:
  enum class Name : uint8_t { kNone, kTable, kShard, kTopic };

  // How one kind of name takes values that come from data.
  struct Alphabet {
    std::string (*escape)(std::string_view value);
    std::string_view markers;  // Stands for the table and shard of a message that has none.
  };

  struct Expansion {
    std::string name;
    std::string values;  // Differs for any two expansions that must not share a name.
  };

  // Throws if it holds an unknown name in braces.
  explicit NameTemplate(std::string_view text);

  [[nodiscard]] bool Has(Name name) const;
  [[nodiscard]] bool is_fixed() const { return parts_.size() == 1; }

  [[nodiscard]] Expansion Expand(const Destination& destination, uint32_t shard,
                                 const Alphabet& alphabet) const;

 private:
  struct Part {
    std::string text;
    Name then;
  };

  std::vector<Part> parts_;
};

}  // namespace tailrace
