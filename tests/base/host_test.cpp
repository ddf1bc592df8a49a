// What made-up machines, cgroups and `ulimit`s allow, and which processor they have.
#include "base/host/cpu_identity.hpp"
#include "base/host/limits.hpp"
#include "support/scratch_folder.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

namespace quiesce::host {
namespace {

TEST(available_memory, is_what_the_kernel_offers_when_no_cgroup_limits_it) {
  const scratch_folder root;
  root.put("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 100 kB\n");
  root.put("proc/self/cgroup", "0::/job\n");
  root.put("sys/fs/cgroup/job/memory.max", "max\n");
  EXPECT_EQ(available_memory(root / ""), 102400);
}

TEST(available_memory, is_the_least_room_in_any_enclosing_cgroup) {
  const scratch_folder root;
  root.put("proc/self/cgroup", "0::/job/step\n");
  root.put("sys/fs/cgroup/job/step/memory.max", "9000\n");
  root.put("sys/fs/cgroup/job/memory.max", "5000\n");
  root.put("sys/fs/cgroup/job/memory.current", "3000\n");
  root.put("sys/fs/cgroup/job/memory.stat", "anon 2700\ninactive_file 200\nactive_file 100\n");
  EXPECT_EQ(available_memory(root / ""), 2300);
}

TEST(available_memory, finds_a_containers_version_1_limit_at_the_mount_point) {
  const scratch_folder root;
  root.put("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1f\n");
  root.put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  root.put("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
  EXPECT_EQ(available_memory(root / ""), 4000);
}

TEST(available_memory, is_no_more_than_the_address_space_that_is_left) {
  const scratch_folder root;
  root.put("proc/self/status", "VmPeak: 9 kB\nVmSize: 4 kB\n");
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit limited{std::min(before.rlim_cur, rlim_t{1} << 50U), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limited), 0);
  EXPECT_EQ(available_memory(root / ""), limited.rlim_cur - 4096);
  setrlimit(RLIMIT_AS, &before);
}

TEST(cgroup_cores, is_the_tightest_quota) {
  const scratch_folder root;
  EXPECT_EQ(cgroup_cores(root / ""), std::nullopt);
  root.put("proc/self/cgroup", "0::/pods/job\n");
  root.put("sys/fs/cgroup/pods/job/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cores(root / ""), std::nullopt);
  root.put("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_cores(root / ""), 3);
  root.put("sys/fs/cgroup/cpu.max", "100000 100000\n");
  EXPECT_EQ(cgroup_cores(root / ""), 1);

  root.put("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  root.put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_cores(root / ""), std::nullopt);
  root.put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(cgroup_cores(root / ""), 2);
}

TEST(cpu_identity, is_that_of_the_first_processor) {
  const scratch_folder root;
  root.put("proc/cpuinfo",
           "processor\t: 0\nvendor_id\t: Maker\nmodel\t\t: 85\n"
           "model name\t: Chip: fast  \ncpu MHz\t\t: 2499.998\npower management:\n\n"
           "processor\t: 1\nmodel name\t: Other\ncpu MHz\t\t: 800.0\n");
  const cpu_identity found = identify_cpu(root / "");
  EXPECT_EQ(found.model, "Chip: fast");
  EXPECT_EQ(found.vendor, "Maker");
  EXPECT_EQ(found.megahertz, 2499);
}

TEST(cpu_identity, is_empty_where_the_kernel_does_not_tell) {
  const scratch_folder root;
  EXPECT_EQ(identify_cpu(root / "").model, "");
  root.put("proc/cpuinfo", "processor\t: 0\nBogoMIPS\t: 50.00\nCPU part\t: 0xd0c\n");
  const cpu_identity found = identify_cpu(root / "");
  EXPECT_EQ(found.model + found.vendor, "");
  EXPECT_EQ(found.megahertz, 0);
}

} // namespace
} // namespace quiesce::host
