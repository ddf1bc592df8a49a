// A wait for threads that it cannot see would end at once, and no other test would notice.
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

namespace quiesce::testing {
namespace {

TEST(TestWaits, SeeTheRuntimesThreadsByName) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "cpu,sim:0"}};
  const auto expect_awake = [](const char* name) {
    return [name](auto&&...) { EXPECT_TRUE(is_awake(gettid(), name)) << name; };
  };
  rt.task().run(expect_awake(worker_thread));
  sim::with_body(rt.task(), expect_awake(device_thread)).submit();
  rt.wait();
  EXPECT_FALSE(is_awake(gettid(), worker_thread));
}

} // namespace
} // namespace quiesce::testing
