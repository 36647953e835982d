#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/arena.h"
#include "config/options.h"
#include "config/pattern.h"
#include "expr/tree.h"
#include "transform/stream_maps/flattening.h"

namespace tailrace::stream_maps {

struct Property {
  std::string name;
  std::unique_ptr<expr::Expression> expression;  // Null if it is removed.
  config::RuleId rule = 0;                       // Of a removal.

  [[nodiscard]] bool is_computed() const { return expression != nullptr; }
};

// One entry of `stream_maps`.
struct Map {
  std::string key;
  std::string source;  // The name or glob of the streams that it is for.
  std::optional<config::Pattern> glob;
  config::RuleId rule = 0;
  bool is_copy = false;
  bool removes_stream = false;

  std::optional<std::string> alias;
  std::unique_ptr<expr::Expression> alias_expression;  // Unless it is a plain name.
  std::unique_ptr<expr::Expression> filter;
  std::vector<Property> properties;
  bool removes_others = false;
  std::optional<std::vector<std::string>> key_properties;

  // Calls `visit` for each expression that is evaluated on rows.
  template <typename Visit>
  void ForEachExpression(const Visit& visit) const {
    if (filter) visit(*filter);
    for (const Property& property : properties) {
      if (property.expression) visit(*property.expression);
    }
  }
};

// Meltano's settings.
class Settings {
 public:
  void Declare(config::Options& options);
  // Parses the maps, now that the other keys are known.
  void Validate(const config::Options& options);

  std::vector<Map> maps;
  bool removes_others = false;
  std::string config = "{}";  // As JSON.
  std::optional<uint64_t> seed;
  Flattening flattening;

 private:
  void ReadFaker(const config::Node& node);
  void ReadMap(const config::Node& key, const config::Node& value);
  void ReadRule(const config::Node& key, const config::Node& value, Map& map);
  void ReadAlias(const config::Node& value, Map& map);
  std::unique_ptr<expr::Expression> Parse(const config::Node& node, const Map& map,
                                          const std::string& name);

  std::optional<config::Node> maps_node_;
  std::vector<std::string> locales_;
  Arena constants_;
  expr::Value config_value_;
  expr::Value locales_value_;
};

}  // namespace tailrace::stream_maps
