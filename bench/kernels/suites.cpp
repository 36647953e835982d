#include "bench/kernels/suites.h"

#include "kernels/padding.h"
#include "tests/kernels/inputs.h"

namespace tailrace::kernels {

void Add(const std::string& name, const std::function<void(benchmark::State&)>& run) {
  benchmark::RegisterBenchmark(name.c_str(), run);
}

std::vector<std::string_view> Workload::Texts() const {
  constexpr size_t kChunkSize = size_t{256} * 1024;
  static const std::string kChunk =
      Random().Text(kChunkSize + kPadding, "abcdefghijklmnopqrstuvwxyz");
  Random random;
  std::vector<std::string_view> texts;
  for (size_t at = 0; texts.size() < kInputCount; at += texts.back().size()) {
    const size_t size = random.Between(shortest, longest);
    if (at + size > kChunkSize) at = 0;
    texts.emplace_back(kChunk.data() + at, size);
  }
  return texts;
}

}  // namespace tailrace::kernels
