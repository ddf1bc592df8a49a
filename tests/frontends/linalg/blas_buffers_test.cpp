// OpenBLAS gets no more callers than it has buffers for. many_callers.cpp is the program.
#include "support/subprocess.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace quiesce::testing {
namespace {

finished_process multiply(int threads, const std::string& before = "") {
  return run_process(fmt::format("{} timeout -s KILL 20 '{}' {}", before, MANY_CALLERS, threads));
}

TEST(BlasBuffers, ServeMoreWorkersThanTheTableHasSlots) {
  const finished_process run = multiply(100);
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.output, "64\n");
}

TEST(BlasBuffers, ASerialBuildGetsOneCallerAtATimeAndIsNamedOnce) {
  const finished_process run =
      run_process(fmt::format("timeout -s KILL 20 '{}' 4 serial 2>&1", MANY_CALLERS));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.output, ::testing::MatchesRegex("quiesce: [^\n]* serial build[^\n]*\n64\n"));
}

TEST(BlasBuffers, UnderALimitOnMemoryAProductEndsWithItsResultOrAnError) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "not applicable: the sanitizer needs more address space";
#endif
  // With the smaller limits, OpenBLAS's own second thread gets no buffer.
  const auto within = [](char option, int mebibytes) {
    return multiply(2, fmt::format("ulimit -{} {}; OPENBLAS_NUM_THREADS=2 MALLOC_ARENA_MAX=1",
                                   option, mebibytes << 10));
  };
  for (const auto& [option, too_little, enough] : {std::tuple('v', 160, 480), {'d', 100, 400}}) {
    const finished_process refused = within(option, too_little);
    EXPECT_EQ(refused.status, 1) << option;
    EXPECT_THAT(refused.output, ::testing::HasSubstr("no room for BLAS"));
    const finished_process served = within(option, enough);
    EXPECT_EQ(served.status, 0) << option;
    EXPECT_EQ(served.output, "64\n");
  }
}

} // namespace
} // namespace quiesce::testing
