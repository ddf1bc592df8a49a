// BLAS is single-threaded inside tasks, and the application's setting survives.
#include "support/checks.hpp"

#include <cblas.h>

namespace quiesce::testing {
namespace {

TEST(BlasThreads, AreOneInsideTasksAndTheApplicationsOutside) {
#ifdef OPENBLAS_VERSION
  const int original = openblas_get_num_threads();
  checked_runtime first{{.threads = 2}};
  checked_runtime second{{.threads = 2}};
  const auto expect_one = [] { EXPECT_EQ(openblas_get_num_threads(), 1); };
  openblas_set_num_threads(2);
  for (int i = 0; i < 1000; ++i) (i % 2 == 0 ? first : second).task().run(expect_one);
  first.wait();
  second.wait();
  EXPECT_EQ(openblas_get_num_threads(), 2);

  std::atomic<bool> started = false;
  std::atomic<bool> go_on = false;
  const event long_task = first.task().run([&] {
    started = true;
    until_set(go_on);
  });
  until_set(started);
  openblas_set_num_threads(3);
  second.task().run(expect_one).wait();
  go_on = true;
  long_task.wait();
  EXPECT_EQ(openblas_get_num_threads(), 3);
  openblas_set_num_threads(original);
#else
  GTEST_SKIP() << "needs openblas";
#endif
}

} // namespace
} // namespace quiesce::testing
