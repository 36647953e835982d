#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "config/options.h"
#include "transform/binder.h"

namespace tailrace::stream_maps {

// Makes columns of the members of objects, and text of whatever else is nested.
class Flattening {
 public:
  void Declare(config::Options& options);
  void Validate(const config::Options& options) const;

  [[nodiscard]] bool applies() const { return enabled_ && depth_ > 0; }
  [[nodiscard]] size_t depth() const { return depth_; }

  // The name of the column for a path, which starts with the name of the column that it leads into.
  [[nodiscard]] std::string NameOf(std::span<const std::string> path) const;

  // `is_removed` is asked of the names of each path, and of each path that leads to it.
  void Bind(Binder& binder, const std::function<bool(std::string_view name)>& is_removed) const;

 private:
  bool enabled_ = false;
  size_t depth_ = 0;
  size_t longest_name_ = 255;
  std::string separator_ = "__";
};

}  // namespace tailrace::stream_maps
