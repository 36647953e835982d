#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>

#include "base/arena.h"
#include "format/layout.h"
#include "transform/plan.h"

namespace tailrace {

// When a change was committed, or failing that, when its record was written.
[[nodiscard]] std::optional<int64_t> CommitMicros(const Layout& layout, const char* input,
                                                  const kernels::Token* tokens, Arena& arena);

// Judges changes by the windows of their plans. Where one has a limit, it must see all changes in
// their order.
class Windows {
 public:
  struct Change {
    const Layout& layout;
    const char* input;
    const kernels::Token* tokens;
    std::span<const Route> routes;  // Of its rows.
  };

  // Relative times count from `start`, in seconds since 1970.
  explicit Windows(int64_t start) : start_(start) {}

  // The step that leaves the change out, or kNoStep. Throws if it has no time to judge by.
  [[nodiscard]] StepIndex Excludes(const Plan& plan, const Change& change, Arena& arena);

 private:
  struct State {
    int64_t since_micros = 0;
    uint64_t passed = 0;
  };

  int64_t start_;
  std::unordered_map<const Window*, State> states_;
};

}  // namespace tailrace
