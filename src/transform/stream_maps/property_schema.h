#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "json/node.h"
#include "transform/binder.h"
#include "transform/evaluator.h"

// The JSON Schema of one property.

namespace tailrace::stream_maps {

// Owns a schema's text, which may be empty.
class PropertySchema {
 public:
  explicit PropertySchema(std::string_view text);

  [[nodiscard]] const json::Node& node() const { return node_; }

 private:
  Buffer text_;
  json::Node node_;
};

// A schema's keyword, or an absent node. Unlike json::Object, it lets a name repeat.
[[nodiscard]] json::Node Keyword(const json::Node& schema, std::string_view name);
// The names under "type".
[[nodiscard]] std::vector<std::string> TypesOf(const json::Node& schema);
// The branches of its "anyOf" or "oneOf".
[[nodiscard]] std::vector<json::Node> BranchesOf(const json::Node& schema);
[[nodiscard]] bool AllowsNull(const json::Node& schema);

// The same schema with another "type".
[[nodiscard]] std::string WithType(const json::Node& schema, std::string_view type);
[[nodiscard]] std::string Nullable(std::string_view schema);

// That of the property `name`, once the expression gives it. It need not allow null yet.
[[nodiscard]] std::string SchemaOfMapped(std::string_view name, const Evaluator& evaluator,
                                         Binder& binder);

}  // namespace tailrace::stream_maps
