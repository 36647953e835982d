#pragma once

#include "pipeline/plan_cache.h"

// How a consumer finds the row that an update or a delete is about.

namespace tailrace {

[[nodiscard]] Router::Identity IdentityOf(const Recipe& recipe, bool sink_is_keyed, bool has_key);

// The column that steps take from an identity, or blur, if the rest may not tell rows apart.
[[nodiscard]] const Projection::Output* LossOfIdentity(const Layout& layout,
                                                       const Projection& projection);

// Throws if a consumer could not find the row that the event changes.
void CheckIdentity(const Recipe& recipe, Rendering rendering);

}  // namespace tailrace
