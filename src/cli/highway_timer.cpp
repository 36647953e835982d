// Highway 1.0 calibrates a benchmark timer as it loads, which is a quarter of a short run. The
// program never uses that timer, so this takes the place of the library's function.

#include <cstdint>

namespace hwy::platform {

uint64_t TimerResolution();  // NOLINT(misc-use-internal-linkage): the loader must find it.
uint64_t TimerResolution() { return 1; }

}  // namespace hwy::platform
