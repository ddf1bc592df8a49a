// A wait for workers that it cannot see would end at once, and no other test would notice.
#include "support/checks.hpp"

namespace quiesce::testing {
namespace {

TEST(TestWaits, TellARunningWorkerFromOtherThreads) {
  checked_runtime rt;
  rt.task().run([] { EXPECT_TRUE(is_awake_worker(gettid())); }).wait();
  EXPECT_TRUE(is_awake(gettid()));
  EXPECT_FALSE(is_awake_worker(gettid()));
}

} // namespace
} // namespace quiesce::testing
