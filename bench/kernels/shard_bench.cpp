#include <string>
#include <vector>

#include "bench/kernels/suites.h"
#include "kernels/padding.h"
#include "kernels/shard.h"
#include "tests/kernels/reference.h"

namespace tailrace::kernels {
namespace {

template <auto kShard>
void AddCase(const std::string& name, ShardHash hash, const Workload& workload) {
  Add(name, [=](benchmark::State& state) {
    std::vector<uint32_t> out(workload.batch + kPadding);
    uint32_t count = 60;
    benchmark::DoNotOptimize(count);
    TimeBatches<std::string_view>(state, workload.Texts(), workload.batch,
                                  [&](auto texts) { kShard(hash, texts, count, out.data()); });
  });
}

void AddHash(const std::string& name, ShardHash hash) {
  for (const Workload workload : {Workload{.batch = 256, .shortest = 1, .longest = 20},
                                  Workload{.batch = 5, .shortest = 1, .longest = 20},
                                  Workload{.batch = 256, .shortest = 6, .longest = 6},
                                  Workload{.batch = 5, .shortest = 6, .longest = 6},
                                  Workload{.batch = 256, .shortest = 30, .longest = 200}}) {
    const std::string prefix = "Shard/" + name + "/" + workload.Name();
    AddCase<ShardTexts>(prefix + "/kernel", hash, workload);
    AddCase<reference::ShardTexts>(prefix + "/plain", hash, workload);
  }
}

}  // namespace

void AddShardSuite() {
  AddHash("xxh3", ShardHash::kXxh3);
  AddHash("crc32", ShardHash::kCrc32);
  AddHash("murmur2", ShardHash::kMurmur2);
}

}  // namespace tailrace::kernels
