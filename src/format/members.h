#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "format/layout.h"
#include "json/node.h"

namespace tailrace {

// The members that a producer documents for one object of its envelope.
struct Members {
  std::string_view path;                      // Such as "source.", for messages and `keep`.
  std::span<const std::string_view> handled;  // Constants, and whatever the format takes apart.
  std::span<const std::string_view> scalars;  // These vary, and never hold a row's data.

  [[nodiscard]] bool Handles(std::string_view name) const {
    return std::ranges::find(handled, name) != handled.end();
  }
  [[nodiscard]] bool HasScalar(std::string_view name) const {
    return std::ranges::find(scalars, name) != scalars.end();
  }

  // The kinds of value that a member may hold and be treated as this one is.
  [[nodiscard]] kernels::Hole KindsLike(const json::Node& member) const {
    if (member.is_nested()) return kernels::kNestedHole;
    if (HasScalar(member.name)) return kernels::kScalarHole;
    return member.is_string() ? kernels::kStringHole : kernels::kPlainHole;
  }

  // Whether a member is text or structure that nothing is known of, and so could repeat anything.
  [[nodiscard]] bool CouldLeak(const json::Node& member) const {
    return !Handles(member.name) && (KindsLike(member) & kernels::kPlainHole) == 0;
  }

  void MarkHoles(const json::Object& object, Exemplar& exemplar) const {
    for (const json::Node& member : object.members()) {
      if (!Handles(member.name)) exemplar.MarkHole(member, KindsLike(member));
    }
  }
};

}  // namespace tailrace
