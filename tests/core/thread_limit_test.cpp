#include "core/thread_limit.h"

#include <gtest/gtest.h>
#include <omp.h>

#include <fstream>
#include <map>

#include "core/control_groups.h"
#include "support/scratch.h"

namespace wick::test {
namespace {

using Files = std::map<std::string, std::string>;

void write_groups(const Scratch& root, const std::string& membership, Files files) {
  files["../../../proc/self/cgroup"] = membership;
  for (const auto& [name, text] : files) {
    const auto path = (root / "sys/fs/cgroup" / name).lexically_normal();
    create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
}

std::optional<int> quota_with(const std::string& membership, const Files& files) {
  const Scratch root;
  write_groups(root, membership, files);
  return cpu_quota(root.path());
}

std::optional<std::size_t> memory_with(const std::string& membership, const Files& files) {
  const Scratch root;
  write_groups(root, membership, files);
  return memory_quota_left(root.path());
}

TEST(MemoryQuota, IsTheLeastThatAnEnclosingGroupHasLeft) {
  EXPECT_EQ(memory_with("0::/pod/job", {{"pod/memory.max", "1000"},
                                        {"pod/memory.stat", "file 50\nanon 700"},
                                        {"pod/job/memory.max", "500"},
                                        {"pod/job/memory.stat", "anon 100"}}),
            300);
  EXPECT_EQ(memory_with("3:memory:/job", {{"memory/job/memory.limit_in_bytes", "500"},
                                          {"memory/job/memory.stat", "rss 1\ntotal_rss 600"}}),
            0);
  EXPECT_EQ(memory_with("0::/", {{"memory.max", "max"}}), std::nullopt);
}

TEST(CpuQuota, IsRoundedUp) {
  EXPECT_EQ(quota_with("0::/", {{"cpu.max", "200000 100000"}}), 2);
  EXPECT_EQ(quota_with("0::/", {{"cpu.max", "250000 100000"}}), 3);
  EXPECT_EQ(quota_with("0::/", {{"cpu.max", "1000 100000"}}), 1);
}

TEST(CpuQuota, IsNothingWithoutALimit) {
  EXPECT_EQ(quota_with("0::/", {{"cpu.max", "max 100000"}}), std::nullopt);
  EXPECT_EQ(quota_with("0::/", {{"cpu.max", "100000 0"}}), std::nullopt);
  EXPECT_EQ(quota_with("", {}), std::nullopt);
  EXPECT_EQ(quota_with("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "9"}}),
            std::nullopt);
}

TEST(CpuQuota, IsTheLeastOfTheEnclosingGroups) {
  EXPECT_EQ(quota_with("0::/pod/job", {{"pod/cpu.max", "300 100"},
                                       {"pod/job/cpu.max", "800 100"},
                                       {"other/cpu.max", "100 100"}}),
            3);
}

TEST(CpuQuota, ComesFromVersionOneInAContainer) {
  EXPECT_EQ(quota_with("5:cpuset:/\n4:cpu,cpuacct:/docker/abc",
                       {{"cpu/cpu.cfs_quota_us", "400000"}, {"cpu/cpu.cfs_period_us", "100000"}}),
            4);
}

TEST(ThreadLimit, LeavesTheHostsSettingAsItWas) {
  const ThreadLimit host(5);
  {
    const ThreadLimit limit(3);
    EXPECT_EQ(omp_get_max_threads(), 3);
  }
  EXPECT_EQ(omp_get_max_threads(), 5);
}

}  // namespace
}  // namespace wick::test
