#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace tailrace::kernels {

// Calls `check` once for each Highway target that is compiled in and that this CPU has, with
// dynamic dispatch held to that target. Failures name the target.
template <class Check>
void ForEachTarget(Check check) {
  // Restores dispatch even if `check` throws.
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
    if (testing::Test::HasFatalFailure()) return;
  }
}

}  // namespace tailrace::kernels
