#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "transform/mask.h"
#include "transform/paths.h"

namespace tailrace {

// What one step does inside the JSON of one column.
struct DocumentEdit {
  Paths paths;
  BoundColumn column;
  const Mask* mask = nullptr;  // Null if the step drops members.
  Mask::Target untyped;
  NameMap<Mask::Target> typed;  // By the paths of Column::members.

  [[nodiscard]] const Mask::Target& TargetAt(std::string_view dotted, bool in_array) const;
};

// Masks or drops the members of documents, in one pass over each, and leaves all other bytes as
// they are. A document is JSON, or a string that holds JSON, and so may any value on the way down.
class DocumentEditor {
 public:
  enum class Seen : uint8_t {
    kAbsent,
    kCannotTell,  // The way to the member ends at a null, or at something empty.
    kFound,
  };

  DocumentEditor(const DocumentEdit& edit, Workspace& workspace);

  // The cell has content. Throws an Error that shows nothing of it.
  void Edit(Cell& cell);

  // Of the latest document: what it showed of each rule's member, and how many were masked.
  [[nodiscard]] std::span<const Seen> seen() const { return seen_; }
  [[nodiscard]] uint64_t masked() const { return masked_; }

 private:
  using Verdict = Paths::Verdict;

  // Bytes to replace: with `text`, or with a hash that is yet to come between two copies of it.
  struct Splice {
    const char* begin;
    const char* end;
    std::string_view text;
    std::string_view hash;
  };

  struct Memo {
    NameMap<PathMatch>* matches = nullptr;
  };

  struct Visit {
    const char* end;
    bool kept;
  };

  Verdict Judge();
  void CannotTell();
  void Root(std::string_view json);
  Visit Value(const char* at, const Verdict& verdict, bool in_array);
  Visit Children(const char* at, const Verdict& verdict);
  const char* Name(const char* at);
  bool Matched(std::string_view json, const Paths::Rule& rule, bool in_array);
  bool Nested(std::string_view string, const Verdict& verdict);
  template <typename Walk>
  bool Open(std::string_view string, const Walk& walk);
  void MoveOut(size_t first_splice, const char* text, const char* escaped);
  [[nodiscard]] std::string_view Assemble(std::string_view json) const;

  const DocumentEdit& edit_;
  const Paths& paths_;
  Workspace& workspace_;
  std::span<Seen> seen_;
  std::span<Memo> memos_;  // For each rule.
  std::string path_;
  std::vector<Splice> splices_;  // In order.
  uint64_t masked_ = 0;
  size_t depth_ = 0;
  size_t open_strings_ = 0;
};

}  // namespace tailrace
