#include "pipeline/cpus.h"

#include <fmt/ranges.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

#include "base/fail.h"

namespace tailrace {
namespace {

namespace fs = std::filesystem;

// Version 2 has both numbers in one file, and "max" for no quota. Version 1 has -1.
std::optional<double> QuotaIn(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

// The smallest quota of the process's groups and their parents.
std::optional<double> ReadQuota(const fs::path& root) {
  std::optional<double> smallest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) {
      continue;
    }
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      const std::optional<double> quota = QuotaIn(root / "sys/fs/cgroup" / controllers / group);
      if (quota && (!smallest || *quota < *smallest)) smallest = quota;
      if (group.empty()) break;
    }
  }
  return smallest;
}

}  // namespace

CpuAllowance CpuAllowance::Read(const fs::path& root) {
  CpuAllowance allowance{{}, ReadQuota(root)};
  cpu_set_t mask;
  if (::sched_getaffinity(0, sizeof(mask), &mask) != 0) return allowance;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) allowance.cpus.push_back(cpu);
  }
  return allowance;
}

Crew ChooseCrew(unsigned workers, const Pinning& pinning, const CpuAllowance& allowed) {
  for (const unsigned cpu : pinning.cpus) {
    if (std::ranges::count(allowed.cpus, cpu) > 0) continue;
    Fail<ConfigError>("`pin` lists CPU {}, but this process may use only {}", cpu,
                      fmt::join(allowed.cpus, ", "));
  }
  const std::vector<unsigned>& cpus = pinning.cpus.empty() ? allowed.cpus : pinning.cpus;
  const auto count = static_cast<double>(cpus.size());
  const double usable = std::min(count, allowed.quota.value_or(count));
  if (workers == 0) {
    workers = std::clamp(static_cast<unsigned>(std::ceil(usable)), 1U, Limits::kMostWorkers);
  }
  // Under a quota the CPUs are shared, and a pinned worker could not move off a busy one.
  const bool pin =
      pinning.mode == Pinning::Mode::kAlways ||
      (pinning.mode == Pinning::Mode::kAuto && workers == cpus.size() && usable == count);
  return {workers, pin ? cpus : std::vector<unsigned>()};
}

}  // namespace tailrace
