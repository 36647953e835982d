#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "pipeline/settings.h"

namespace tailrace {

struct Crew {
  unsigned workers = 1;
  std::vector<unsigned> cpus;  // Worker i is pinned to cpus[i % size]. Empty if none is pinned.
};

// What this process may use.
struct CpuAllowance {
  std::vector<unsigned> cpus;
  std::optional<double> quota;  // In CPUs.

  // Reads the affinity mask, and the cgroup files under `root`.
  [[nodiscard]] static CpuAllowance Read(const std::filesystem::path& root = "/");
};

// `workers` is 0 if the user did not choose. Throws ConfigError if a listed CPU is not allowed.
[[nodiscard]] Crew ChooseCrew(unsigned workers, const Pinning& pinning,
                              const CpuAllowance& allowed);

}  // namespace tailrace
