#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "json/node.h"
#include "transform/binder.h"
#include "transform/shaping/outline.h"

namespace tailrace::shaping {

// The names that lead to a value, from its column's on. An element's is its position.
using Path = std::span<const std::string>;

// A value that a step takes apart, as it is before the step.
struct Whole {
  Whole(BoundColumn read, Outline its_outline, const Binder& binder);

  // Makes it stand for one of its members, or with no name, for the elements that it may have.
  void Enter(const std::optional<std::string>& member);

  BoundColumn column;
  Outline outline;
  Projection::Output view;  // What earlier steps have done to it. Its name is its dotted path.
  Binder::Heritage heritage;
  Formula formula;
  std::string rule;
};

// Makes columns of the values that a Dissector finds. It is told each skeleton that the plan's rows
// have, and adds the operator that puts their values in cells.
class Spreading {
 public:
  struct Rules {
    Reach reach;
    std::function<std::string(Path)> name_of;
    std::function<bool(Path)> is_left_out;  // May be empty.
  };

  Spreading(const Rules& rules, std::span<const Whole> wholes, Binder& binder)
      : rules_(rules), wholes_(wholes), binder_(binder), shares_(wholes.size()) {}

  // What the schema says that a whole holds.
  void AddDeclared(uint32_t number);
  // What a row does: an entry of the names that it has revealed.
  void AddRevealed(std::string_view entry);

  [[nodiscard]] bool Spreads(uint32_t number) const { return !shares_[number].forms.empty(); }
  [[nodiscard]] std::vector<ColumnIndex> ColumnsOf(uint32_t number) const;

  // Adds the operator and defines the columns. By then, each that they replace must be retired.
  void Finish();

  // One column of the result.
  struct Target {
    uint32_t cell = 0;
    Type type;              // Of the values as they are found.
    bool is_plain = false;  // They stay as they are.
  };
  // What a whole becomes.
  struct Share {
    uint32_t cell = 0;
    std::vector<uint32_t> targets;
    std::optional<uint32_t> unopened;      // That for the value itself, if some row needs one.
    NameMap<std::vector<uint32_t>> forms;  // For each skeleton, the target of each value.
  };

 private:
  struct Place;
  struct Leaf {
    ColumnIndex column;
    uint32_t whole;
    const Outline* outline;
    Binder::Definition definition;
  };

  void AddForm(uint32_t number, std::string_view skeleton);
  void Walk(const json::Node& node, const Place& place, std::vector<uint32_t>& form);
  [[nodiscard]] Binder::Definition DefinitionOf(const Place& place, bool is_unopened) const;
  [[nodiscard]] uint32_t AddLeaf(const Place& place, bool may_nest);

  const Rules& rules_;
  std::span<const Whole> wholes_;
  Binder& binder_;
  std::vector<Share> shares_;
  std::vector<Leaf> leaves_;
  std::vector<Target> targets_;  // One for each leaf.
  NameMap<uint32_t> by_path_;

  // Of the value at hand.
  uint32_t whole_ = 0;
  std::vector<std::string> path_;
};

}  // namespace tailrace::shaping
