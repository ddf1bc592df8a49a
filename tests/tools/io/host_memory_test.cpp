// The memory that counts as available, on made-up machines.
#include "base/host/limits.hpp"
#include "support/scratch_folder.hpp"
#include "tools/io/buffer.hpp"
#include "tools/io/host_memory.hpp"
#include "tools/io/samples.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

namespace quiesce::io {
namespace {

TEST(host_memory, is_what_the_kernel_offers_when_no_cgroup_limits_it) {
  const scratch_folder root;
  root.put("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 100 kB\n");
  root.put("proc/self/cgroup", "0::/job\n");
  root.put("sys/fs/cgroup/job/memory.max", "max\n");
  EXPECT_EQ(host::available_memory(root / ""), 102400);
}

TEST(host_memory, is_the_least_room_in_any_enclosing_cgroup) {
  const scratch_folder root;
  root.put("proc/self/cgroup", "0::/job/step\n");
  root.put("sys/fs/cgroup/job/step/memory.max", "9000\n");
  root.put("sys/fs/cgroup/job/memory.max", "5000\n");
  root.put("sys/fs/cgroup/job/memory.current", "3000\n");
  root.put("sys/fs/cgroup/job/memory.stat", "anon 2700\ninactive_file 200\nactive_file 100\n");
  EXPECT_EQ(host::available_memory(root / ""), 2300);
}

TEST(host_memory, finds_a_containers_version_1_limit_at_the_mount_point) {
  const scratch_folder root;
  root.put("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1f\n");
  root.put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  root.put("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
  EXPECT_EQ(host::available_memory(root / ""), 4000);
}

TEST(host_memory, is_no_more_than_the_address_space_that_is_left) {
  const scratch_folder root;
  root.put("proc/self/status", "VmPeak: 9 kB\nVmSize: 4 kB\n");
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit limited{std::min(before.rlim_cur, rlim_t{1} << 50U), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &limited), 0);
  EXPECT_EQ(host::available_memory(root / ""), limited.rlim_cur - 4096);
  setrlimit(RLIMIT_AS, &before);
}

TEST(host_memory, refuses_with_both_sizes) {
  EXPECT_THAT(error_from([] { require_memory(0x1p60, "this"); }),
              testing::MatchesRegex("this needs 1 EiB of memory, but only .*iB is available"));
}

} // namespace
} // namespace quiesce::io
