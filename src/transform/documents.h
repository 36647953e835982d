#pragma once

#include "transform/binder.h"
#include "transform/paths.h"

// Adds to a plan what a step does inside the JSON of one column.

namespace tailrace {

class Mask;

// The mask must outlive the plan.
void MaskMembers(Binder& binder, const Paths& paths, const Mask& mask);
void DropMembers(Binder& binder, const Paths& paths);

}  // namespace tailrace
