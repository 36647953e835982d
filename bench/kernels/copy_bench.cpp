#include <string>
#include <vector>

#include "bench/kernels/suites.h"
#include "kernels/copy.h"
#include "kernels/padding.h"
#include "tests/kernels/reference.h"

namespace tailrace::kernels {
namespace {

template <auto kCopy>
void AddCase(const std::string& name, const Workload& workload) {
  Add("Copy/" + workload.Name() + "/" + name, [=](benchmark::State& state) {
    std::vector<char> out((workload.batch * workload.longest) + kPadding);
    TimeBatches<std::string_view>(state, workload.Texts(), workload.batch, [&](auto spans) {
      benchmark::DoNotOptimize(kCopy(spans, out.data()));
    });
  });
}

}  // namespace

void AddCopySuite() {
  for (const Workload workload : {Workload{.batch = 12, .shortest = 2, .longest = 64},
                                  Workload{.batch = 12, .shortest = 2, .longest = 160},
                                  Workload{.batch = 12, .shortest = 2, .longest = 400},
                                  Workload{.batch = 12, .shortest = 500, .longest = 1000},
                                  Workload{.batch = 12, .shortest = 3000, .longest = 4000}}) {
    AddCase<CopySpans>("kernel", workload);
    AddCase<reference::CopySpans>("plain", workload);
  }
}

}  // namespace tailrace::kernels
