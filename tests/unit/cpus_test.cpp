#include "pipeline/cpus.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>

#include <latch>

#include "pipeline/arena_runner.h"
#include "tests/unit/scratch.h"

namespace tailrace {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(CpuAllowance, TakesTheSmallestQuotaOnTheWayToTheRoot) {
  const Scratch scratch;
  scratch.Write("proc/self/cgroup", "0::/pods/one\n");
  scratch.Write("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
  EXPECT_EQ(CpuAllowance::Read(scratch.root()).quota, std::nullopt);
  scratch.Write("sys/fs/cgroup/pods/cpu.max", "150000 100000\n");
  scratch.Write("sys/fs/cgroup/cpu.max", "400000 100000\n");
  EXPECT_EQ(CpuAllowance::Read(scratch.root()).quota, 1.5);
}

TEST(CpuAllowance, ReadsVersionOne) {
  const Scratch scratch;
  scratch.Write("proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n");
  scratch.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  scratch.Write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(CpuAllowance::Read(scratch.root()).quota, 0.5);
}

TEST(ChooseCrew, PinsOnlyWhenEachCpuHasAWorkerToItself) {
  const CpuAllowance free = {{4, 5, 6}, std::nullopt};
  EXPECT_EQ(ChooseCrew(0, {}, free).workers, 3);
  EXPECT_THAT(ChooseCrew(0, {}, free).cpus, ElementsAre(4, 5, 6));
  EXPECT_THAT(ChooseCrew(2, {}, free).cpus, IsEmpty());
  EXPECT_THAT(ChooseCrew(0, {Pinning::Mode::kNever}, free).cpus, IsEmpty());

  const CpuAllowance limited = {{4, 5, 6}, 1.5};
  EXPECT_EQ(ChooseCrew(0, {}, limited).workers, 2);
  EXPECT_THAT(ChooseCrew(3, {}, limited).cpus, IsEmpty());
}

TEST(ChooseCrew, FollowsAListOfAllowedCpus) {
  const CpuAllowance allowed = {{4, 5, 6}, std::nullopt};
  const Crew crew = ChooseCrew(0, {Pinning::Mode::kAlways, {6}}, allowed);
  EXPECT_EQ(crew.workers, 1);
  EXPECT_THAT(crew.cpus, ElementsAre(6));
  EXPECT_THROW(std::ignore = ChooseCrew(0, {Pinning::Mode::kAlways, {0}}, allowed), ConfigError);
}

TEST(RunCrew, RunsAllAtOnceOnTheirCpusAndThenUnpins) {
  const std::vector<unsigned> cpus = CpuAllowance::Read().cpus;
  constexpr unsigned kWorkers = 5;
  std::vector<std::vector<unsigned>> seen(kWorkers);
  std::latch all_running(kWorkers);
  RunCrew({kWorkers, cpus}, [&](unsigned worker) {
    seen[worker] = CpuAllowance::Read().cpus;
    all_running.arrive_and_wait();
  });
  for (unsigned worker = 0; worker < kWorkers; ++worker) {
    EXPECT_THAT(seen[worker], ElementsAre(cpus[worker % cpus.size()]));
  }
  EXPECT_EQ(CpuAllowance::Read().cpus, cpus);
}

}  // namespace
}  // namespace tailrace
