#include "kernels/json.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/json.cpp"
#include <hwy/foreach_target.h>

#include "kernels/json-inl.h"

#if HWY_ONCE
namespace tailrace::kernels {

HWY_EXPORT(ScanValue);

JsonScan ScanJson(const char* text) { return HWY_DYNAMIC_DISPATCH(ScanValue)(text, kMaxJsonDepth); }

}  // namespace tailrace::kernels
#endif
