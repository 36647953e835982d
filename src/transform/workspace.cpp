#include "transform/workspace.h"

#include <fmt/core.h>

#include "base/names.h"

namespace tailrace {

void Workspace::FailRow(Route& route, std::string_view column, std::string_view cause) {
  if (route.failure != 0) return;
  failures.push_back(fmt::format("column {}: {}", Quoted(column), cause));
  route.failure = static_cast<uint32_t>(failures.size());
}

}  // namespace tailrace
