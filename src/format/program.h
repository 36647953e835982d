#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "format/layout.h"
#include "json/node.h"

namespace tailrace {

// How to write one event from any message of one layout: its spans, with the constant ones in
// place, and how to find each of the others.
struct Program {
  enum class Image : uint8_t { kOld, kNew };

  struct Copy {
    uint32_t span;
    Anchor from;
    Anchor to;
  };

  struct Value {
    enum class Code : uint8_t {
      kCellIfSent,     // A cell, or the placeholder at `slot` that it stands for.
      kKeyCell,        // A cell that must be known.
      kInsertedCell,   // A cell that must not be a placeholder.
      kInsertedValue,  // The value at `slot`, or if that is a placeholder, at `other_slot`.
      kLooseRow,
      kShard,
      kSubtable,
    };

    Code code;
    Image image = Image::kNew;
    bool typed = false;  // A schema block declares the column's new type.
    ColumnIndex column = 0;
    uint32_t cell = 0;
    Slot slot = 0;
    Slot other_slot = 0;
    uint32_t span = 0;
  };

  Buffer literals;
  std::vector<std::string_view> spans;
  std::vector<Copy> copies;
  std::vector<Value> values;
};

// Builds a program by walking an exemplar. Adjacent copies merge, so bytes that no step touches
// leave in long runs.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(const Exemplar& exemplar) : exemplar_(exemplar) {}

  void Literal(std::string_view text);
  void Copy(const char* begin, const char* end);
  void Copy(const json::Node& value) { Copy(value.begin(), value.end()); }
  void Add(Program::Value value);

  // Copies an object or array without the children that `keep` rejects, and has `write` give the
  // value of each of the others. `append` may add members, and is told whether any precede.
  template <typename Keep, typename Write, typename Append>
  void Edit(const json::Node& parent, const std::vector<json::Node>& children, const Keep& keep,
            const Write& write, const Append& append) {
    const char* gap = children.empty() ? parent.end() - 1 : children.front().start;
    Copy(parent.begin(), gap);
    bool any = false;
    for (const json::Node& child : children) {
      if (keep(child)) {
        Copy(any ? gap : child.start, child.begin());
        write(child);
        any = true;
      }
      gap = child.end();
    }
    append(any);
    Copy(gap, parent.end());
  }

  template <typename Keep, typename Write>
  void Edit(const json::Object& object, const Keep& keep, const Write& write) {
    Edit(object.node(), object.members(), keep, write, [](bool /*any*/) {});
  }

  template <typename Keep, typename Write>
  void EditArray(const json::Node& array, const Keep& keep, const Write& write) {
    Edit(array, json::Children(array), keep, write, [](bool /*any*/) {});
  }

  // Starts a member or an element of something that is being built from nothing.
  void Next(bool& any, std::string_view name = {});

  [[nodiscard]] Program Finish();

 private:
  uint32_t AddOpenSpan();
  void FlushCopy();
  void AppendLiteral(std::string_view text);

  const Exemplar& exemplar_;
  Program program_;
  std::string_view copy_;
  std::vector<size_t> literal_sizes_;  // For each span; 0 if it is not a literal.
};

inline constexpr auto kKeepAll = [](const json::Node& /*child*/) { return true; };

}  // namespace tailrace
