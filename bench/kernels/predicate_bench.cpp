#include <array>
#include <string>
#include <vector>

#include "bench/kernels/suites.h"
#include "kernels/padding.h"
#include "kernels/predicate.h"
#include "tests/kernels/inputs.h"
#include "tests/kernels/reference.h"

namespace tailrace::kernels {
namespace {

constexpr size_t kBatch = 256;

template <class T, class Operand, class Predicate>
void TimePredicate(benchmark::State& state, std::span<const T> inputs, const Operand& operand,
                   Predicate predicate) {
  std::array<uint8_t, kBatch + kPadding> out{};
  benchmark::DoNotOptimize(out.data());
  TimeBatches(state, inputs, kBatch, [&](auto batch) { predicate(batch, operand, out.data()); });
}

// Keys are drawn from 0 to `highest`.
template <class Operand, class Predicate>
void AddKeys(const std::string& name, size_t highest, const Operand& operand, Predicate predicate) {
  Add(name, [=](benchmark::State& state) {
    Random random;
    std::vector<int64_t> keys(kInputCount + kPadding);
    for (int64_t& key : keys) key = static_cast<int64_t>(random.Between(0, highest));
    TimePredicate<int64_t>(state, std::span(keys).first(kInputCount), operand, predicate);
  });
}

void AddTexts(const std::string& name, const Workload& workload, decltype(&FindSubstring) find) {
  Add("FindSubstring/" + workload.Name() + "/" + name, [=](benchmark::State& state) {
    TimePredicate<std::string_view>(state, workload.Texts(), std::string_view("example"), find);
  });
}

}  // namespace

void AddPredicateSuite() {
  AddKeys("CompareKeys/kernel", 200, 100, CompareKeys);
  AddKeys("CompareKeys/plain", 200, 100, reference::CompareKeys);
  for (const size_t size : {3, 32, 33, 10000}) {
    std::vector<int64_t> evens(size);
    for (size_t i = 0; i < size; ++i) evens[i] = static_cast<int64_t>(2 * i);
    const std::string prefix = "FindKeys/" + std::to_string(size);
    AddKeys(prefix + "/kernel", 2 * size, evens, FindKeys);
    AddKeys(prefix + "/plain", 2 * size, evens, reference::FindKeys);
  }
  for (const size_t longest : {40, 1000}) {
    const Workload workload = {.batch = kBatch, .shortest = 8, .longest = longest};
    AddTexts("kernel", workload, FindSubstring);
    AddTexts("plain", workload, reference::FindSubstring);
  }
}

}  // namespace tailrace::kernels
