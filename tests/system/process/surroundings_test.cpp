// The runtime's threads work under the limits and the OpenMP variables of a job script.
#include "support/subprocess.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/resource.h>

namespace quiesce::testing {
namespace {

using ::testing::AllOf;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

finished_process run_under(const std::string& prefix, const std::string& name) {
  return run_process("export QUIESCE_DEVICES=cpu; " + prefix + " '" QUIESCE_SURROUNDINGS "' " +
                     name);
}

std::string last_core() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof(mask), &mask);
  int core = CPU_SETSIZE - 1;
  while (!CPU_ISSET(core, &mask)) --core;
  return std::to_string(core);
}

TEST(Surroundings, ARaisedStackLimitNeverShrinksATasksStack) {
  if (rlimit limit{}; getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_max != RLIM_INFINITY)
    GTEST_SKIP() << "needs unlimited-stack: the hard limit is finite";
  EXPECT_THAT(run_under("ulimit -s unlimited;", "fill_40_MiB"), FieldsAre(0, "filled\n"));
  EXPECT_THAT(run_under("ulimit -s unlimited; ulimit -v 1000000;", "fill_6_MiB"),
              FieldsAre(0, "filled\n"));
  EXPECT_THAT(run_under("ulimit -s 4000000; ulimit -v 1000000;", "fill_40_MiB"),
              FieldsAre(0, "filled\n"));
}

TEST(Surroundings, OpenMpBindingLeavesUsAllTheCores) {
  const std::string unbound = run_under("", "count_cores").output;
  ASSERT_THAT(unbound, HasSubstr("in a region"));
  for (const std::string& setting :
       {std::string("OMP_PROC_BIND=true"), std::string("OMP_PLACES=threads"),
        std::string("OMP_PROC_BIND=spread OMP_PLACES=cores"), "GOMP_CPU_AFFINITY=" + last_core()}) {
    const std::string bound = run_under(setting, "count_cores").output;
    EXPECT_EQ(bound, unbound) << setting;
  }
}

TEST(Surroundings, ALaunchersBindingStillHolds) {
  EXPECT_THAT(run_under("OMP_PROC_BIND=true taskset -c " + last_core(), "count_cores"),
              FieldsAre(0, "1 threads, on 1 cores, and 1 in a region"));
}

TEST(Surroundings, AReportSaysThatAThreadWasRefusedAndNothingIsLost) {
  EXPECT_THAT(run_under("ulimit -s 8192; ulimit -v 1000000;", "run_out_of_threads"),
              FieldsAre(0, AllOf(HasSubstr("refuses to start another thread"),
                                 HasSubstr("-v 1000000"), HasSubstr("200 finished"))));
}

} // namespace
} // namespace quiesce::testing
