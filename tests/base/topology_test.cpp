// What hwloc tells, and that asking leaves the process as it was.
#include "base/host/topology.hpp"
#include "base/loader/loaded_objects.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <cstdlib>
#include <thread>

namespace quiesce::host {
namespace {

cache_sizes caches_of(const char* made_up_machine) {
  setenv("HWLOC_SYNTHETIC", made_up_machine, 1);
  const cache_sizes found = find_cache_sizes();
  unsetenv("HWLOC_SYNTHETIC");
  return found;
}

TEST(topology, gives_the_caches_of_one_core) {
  const cache_sizes found =
      caches_of("l3:1(size=8388608) l2:4(size=524288) l1d:1(size=32768) pu:2");
  EXPECT_EQ(found.level_2, 524288);
  EXPECT_EQ(found.line, 64);
}

TEST(topology, gives_zeros_for_a_machine_that_shows_no_caches) {
  const cache_sizes found = caches_of("core:2 pu:1");
  EXPECT_EQ(found.level_2, 0);
  EXPECT_EQ(found.line, 0);
}

TEST(topology, prints_nothing_and_leaves_no_driver_and_no_binding_behind) {
  std::jthread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    testing::internal::CaptureStderr();
    find_cache_sizes();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    cpu_set_t after{};
    ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
    EXPECT_TRUE(CPU_EQUAL(&one, &after));
  }).join();
  for (const char* const driver : {"libcuda.", "libpocl", "libnvidia-opencl", "hwloc_"})
    EXPECT_THAT(detail::libraries_named(driver), testing::IsEmpty());
}

} // namespace
} // namespace quiesce::host
