#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "sink/name_template.h"
#include "table/mapping.h"

namespace tailrace::table {

// Where the rows of some of the feed's tables go, and how.
struct Route {
  void Declare(config::Options& options);
  [[nodiscard]] bool Matches(std::string_view table) const;
  // Whether it is done once for a run.
  [[nodiscard]] bool clears() const { return mapping.incremental == false || !deletions.empty(); }

  std::string source;  // Empty for every table.
  std::string destination_text = "{table}";
  NameTemplate destination{destination_text};
  Mapping mapping;
  std::vector<Deletion> deletions;
};

// The sink's own keys, and its `tables`.
class Routes {
 public:
  void Declare(config::Options& options);
  // Also gives each entry the sink's keys that it lacks.
  void Validate(const config::Options& options);

  // The first that matches. The last one, which is the sink's own, matches all.
  [[nodiscard]] const Route& Find(std::string_view table) const;
  [[nodiscard]] const std::vector<Route>& all() const { return all_; }

 private:
  void ReadEntry(const config::Node& node, const config::Node* name);

  Route own_;
  std::vector<Route> all_;
};

}  // namespace tailrace::table
