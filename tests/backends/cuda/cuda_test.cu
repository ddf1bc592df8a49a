// What is CUDA's alone, on a real GPU; the conformance suite has the rest. Every case skips where
// there is no GPU.
#include "backends/conformance/cuda_target.hpp"

namespace quiesce::testing {
namespace {

// NOLINTBEGIN(readability-identifier-naming)
class Gpu : public ::testing::Test {
protected:
  void SetUp() override { target::require(); }
};
using GpuFault = Gpu;
// NOLINTEND(readability-identifier-naming)

constexpr std::chrono::microseconds slow = 30ms;

struct add_one {
  void operator()(cuda::context& c, device_span<int> x) const {
    target::apply(c, {fold::add, 1}, device_span<int>(), x);
  }
};

TEST_F(Gpu, TheDeviceIsCurrentAndLibraryHandlesAreLent) {
  checked_runtime rt{{.devices = "cuda:0"}};
  const auto body = [](cuda::context& c) {
    int current = -1;
    cudaGetDevice(&current);
    EXPECT_EQ(current, c.ordinal());
    EXPECT_TRUE(c.cublas() != nullptr && c.cusolver() != nullptr);
  };
  rt.task().cuda(body).submit().wait();
}

// The cases below provoke errors on purpose, so a run under compute-sanitizer leaves them out.

TEST_F(GpuFault, ARefusedLaunchFailsOnlyItsTask) {
  checked_runtime rt{{.devices = "cuda:0"}};
  const auto too_wide = [](cuda::context& c) { dawdle_on_gpu<<<1, 4096, 0, c.stream()>>>(1); };
  EXPECT_THAT([&] { rt.task().name("wide").cuda(too_wide).submit().wait(); },
              ThrowsMessage<device_error>(HasSubstr("\"wide\"")));
  const data<int> x = make_value(rt, 1);
  rt.task(update(x)).cuda(add_one{}).submit();
  EXPECT_EQ(value_of(rt, x), 2);
}

/// Exits with 1 if an expectation failed. The fault ruins CUDA for the whole process.
[[noreturn]] void survive_an_illegal_address() {
  {
    checked_runtime rt{{.devices = "cuda:0"}};
    const data<int> only_there = make_value(rt, 1);
    const data<int> on_host = make_value(rt, 5);
    rt.task(update(only_there)).cuda(add_one{}).submit().wait();
    std::atomic<bool> submitted = false;
    const event breaking = rt.task()
                               .cuda([&submitted](cuda::context& c) {
                                 target::hold(c, submitted);
                                 add_one{}(c, {nullptr, 1});
                               })
                               .submit();
    const event behind = rt.task().after(breaking).cuda([](cuda::context&) {}).submit();
    submitted = true;
    EXPECT_THAT([&] { breaking.wait(); }, ThrowsMessage<device_error>(HasSubstr("ILLEGAL")));
    EXPECT_THROW(behind.wait(), device_error);
    EXPECT_THROW(value_of(rt, only_there), device_error);
    rt.task(update(on_host)).cpu([](std::span<int> v) { ++v[0]; }).cuda(add_one{}).submit();
    EXPECT_EQ(value_of(rt, on_host), 6);
    EXPECT_THAT(rt.take_reports(), HasSubstr("cuda:0 was lost"));
  }
  std::exit(::testing::Test::HasFailure() ? 1 : 0);
}

TEST_F(GpuFault, AnIllegalAddressEndsEveryAffectedWaitWhileTheCpuGoesOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(survive_an_illegal_address(), ::testing::ExitedWithCode(0), "");
}

[[noreturn]] void exit_with_kernels_pending() {
  runtime& rt = default_runtime();
  const data<int> x = make_value(rt, 0);
  for (int i = 0; i < 5; ++i) {
    rt.task(update(x))
        .cuda([&rt](cuda::context& c, device_span<int> v) {
          c.cublas();
          until_waiting(rt, "exit");
          target::dawdle(c, slow);
          add_one{}(c, v);
        })
        .submit();
  }
  rt.task(read(x)).run([](std::span<const int> v) { std::fprintf(stderr, "result %d\n", v[0]); });
  std::exit(7);
}

TEST_F(GpuFault, ExitFinishesPendingKernels) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_kernels_pending(), ::testing::ExitedWithCode(7), "^result 5\n$");
}

} // namespace
} // namespace quiesce::testing
