#pragma once

#include <functional>

#include "pipeline/cpus.h"

namespace tailrace {

// Calls `work` once for each worker, all at once, in a oneTBB arena that includes this thread.
// Returns when all have. `work` must not throw.
void RunCrew(const Crew& crew, const std::function<void(unsigned worker)>& work);

}  // namespace tailrace
