#include <benchmark/benchmark.h>

#include "bench/kernels/suites.h"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  tailrace::kernels::AddHmacSuite();
  tailrace::kernels::AddShardSuite();
  tailrace::kernels::AddCopySuite();
  tailrace::kernels::AddPredicateSuite();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
