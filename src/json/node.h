#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/json.h"
#include "tailrace/error.h"

namespace tailrace::json {

// A value within valid, padded JSON text, which must outlive it. It knows exactly which bytes it
// covers, so that an encoder can copy around it. The default node is a member that is absent.
struct Node {
  std::string_view raw;
  std::string name;             // Unescaped. Empty for an element or the root.
  const char* start = nullptr;  // Of the name, if there is one.

  [[nodiscard]] const char* begin() const { return raw.data(); }
  [[nodiscard]] const char* end() const { return raw.data() + raw.size(); }

  [[nodiscard]] bool exists() const { return !raw.empty(); }
  [[nodiscard]] bool is_null() const { return raw == "null"; }
  [[nodiscard]] bool has_value() const { return exists() && !is_null(); }
  [[nodiscard]] bool is_string() const { return raw.starts_with('"'); }
  [[nodiscard]] bool is_object() const { return raw.starts_with('{'); }
  [[nodiscard]] bool is_array() const { return raw.starts_with('['); }
  [[nodiscard]] bool is_nested() const { return is_object() || is_array(); }
  [[nodiscard]] bool is(const Node& other) const { return begin() == other.begin(); }

  // A string's text, and nothing for any other value.
  [[nodiscard]] std::string Text() const;
};

// The line ends inside a value.
class Unfinished : public Error {
 public:
  using Error::Error;
};

// Validates a line, which ends with a line feed and is padded, and returns its one value.
// Throws an Error that gives the position and the cause.
[[nodiscard]] Node ParseLine(std::string_view line, size_t nesting = kernels::kMaxJsonDepth);

// Throws the error for JSON that is nested deeper than that.
[[noreturn]] void FailTooDeep(size_t nesting);

// The elements of an array or the members of an object, in order; nothing for any other value.
[[nodiscard]] std::vector<Node> Children(const Node& parent);

// Throws unless it is an integer that fits.
[[nodiscard]] int64_t IntegerOf(const Node& node);

// An object's members by name.
class Object {
 public:
  Object() = default;
  // Has no members if `node` is not an object. Throws if a name is repeated, since readers
  // disagree on which of the two counts.
  explicit Object(const Node& node);

  // For members that the text holds in some other way. Throws likewise.
  Object(Node node, std::vector<Node> members);

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const std::vector<Node>& members() const { return members_; }
  [[nodiscard]] const Node& operator[](std::string_view name) const;

 private:
  Node node_;
  std::vector<Node> members_;
};

}  // namespace tailrace::json
