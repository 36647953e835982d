#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/names.h"
#include "config/document.h"
#include "json/node.h"
#include "kernels/shape_trie.h"
#include "model/change.h"
#include "model/schema.h"

namespace tailrace {

// Numbers the tokens of a message: its start is 0, and its holes follow. A column's slot is 0 if
// the message does not hold it.
using Slot = uint32_t;

// A place in any message of one layout: so many constant bytes after a token.
struct Anchor {
  Slot slot = 0;
  uint32_t distance = 0;

  [[nodiscard]] uint32_t In(const kernels::Token* tokens) const {
    return tokens[slot].end + distance;
  }
};

// One message, standing for all that differ from it only in their holes.
class Exemplar {
 public:
  // Copies the line, which ends with a line feed. Throws if it is not valid JSON.
  explicit Exemplar(std::string_view line) : line_(line), root_(json::ParseLine(line_.view())) {}

  [[nodiscard]] const json::Node& root() const { return root_; }
  [[nodiscard]] std::string_view line() const { return line_.view(); }

  // Lets a value vary. Every value that is not marked, or inside a marked one, is a constant.
  void MarkHole(const json::Node& value, kernels::Hole kinds = kernels::kAnyHole);
  // Ends marking, and numbers the holes.
  void Seal();

  [[nodiscard]] size_t token_count() const { return holes_.size() + 2; }
  [[nodiscard]] Slot SlotOf(const json::Node& value) const;
  [[nodiscard]] Anchor AnchorOf(const char* at) const;

  // What the shape trie learns.
  [[nodiscard]] std::string Shape() const;
  // Writes the tokens that the trie would, for a copy of this line at `offset`.
  void WriteTokens(uint32_t offset, kernels::Token* tokens) const;

 private:
  struct Hole {
    std::string_view value;
    kernels::Hole kinds;
  };

  Buffer line_;
  json::Node root_;
  std::vector<Hole> holes_;
};

// One member of a loose row. A message's members follow its tokens, as two tokens each,
// and then an empty token.
struct LooseMember {
  static constexpr size_t kTokens = 2;

  uint32_t start;
  ColumnIndex column;
  kernels::Token value;

  [[nodiscard]] static LooseMember At(const kernels::Token* tokens) {
    return {tokens[0].begin_and_flag, tokens[0].end, tokens[1]};
  }
  void Store(kernels::Token* tokens) const {
    tokens[0] = {start, column};
    tokens[1] = value;
  }
};

// What the spans of a message mean. A decoder works it out once for each shape.
struct Layout {
  // Where a column's values are.
  struct Slots {
    Slot before = 0;
    Slot after = 0;
    Slot key = 0;
  };

  explicit Layout(std::string_view line) : exemplar(line) {}

  Exemplar exemplar;
  json::Object record;  // Has no members in the `value` framing.
  json::Node key;
  json::Node value;
  json::Node row_schema;  // Connect's description of a row, if the value has one.
  std::string topic;

  Operation operation = Operation::kMarker;
  Schema schema;
  std::vector<Slots> slots;
  NameMap<ColumnIndex> column_named;
  std::vector<config::RuleId> matched_rules;

  // If not 0, the row is this one hole, and may have any of the columns in any order.
  Slot loose_row = 0;

  // The source made the record.
  bool framed = false;
  // The row is an update's, with no schema block, and may leave out what did not change.
  bool may_omit = false;
  // An update has an old row only if one of the old row's real columns changed.
  bool old_row_only_on_change = false;
  // The key is one value, taken to be that of the declared key's column.
  bool scalar_key = false;
  // The key's values cannot be told apart, so they cannot be hidden one by one.
  bool opaque_key = false;
  // The key has no schema block, so a tombstone lacks the types that this message has.
  bool untyped_key = false;
  // The record does not name this table, so its tombstone may not know it.
  bool unnamed_in_record = false;
  // The table as the record alone gives it, which is all that a tombstone has.
  std::string outside_name;
  bool outside_name_in_doubt = false;

  // Calls `visit` for each member of a message's loose row.
  template <typename Visit>
  void ForEachMember(const kernels::Token* tokens, const Visit& visit) const {
    for (tokens += exemplar.token_count(); tokens->begin_and_flag != 0;
         tokens += LooseMember::kTokens) {
      visit(LooseMember::At(tokens));
    }
  }

  [[nodiscard]] bool has_table() const { return operation < Operation::kMarker; }
};

}  // namespace tailrace
