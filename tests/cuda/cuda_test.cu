// The CUDA back end on a real GPU. Every case skips where there is none.
#include "support/checks.hpp"
#include "support/random_graph.hpp"

#include <numeric>

namespace quiesce::testing {
namespace {

#define SKIP_WITHOUT_GPU()                                                                         \
  if (const device_finding gpu = find_devices()[1]; !gpu.usable) GTEST_SKIP() << gpu.description

using words = device_span<std::uint64_t>;
using const_words = device_span<const std::uint64_t>;

__global__ void mix(mix_kernel kernel, const_words a, const_words b, words out) {
  for (std::size_t i = threadIdx.x; i < out.size(); i += blockDim.x) {
    kernel.element(i, a.data(), a.size(), b.data(), b.size(), out.data());
  }
}
__global__ void set_status(int* status, int value) { *status = value; }
__global__ void dawdle(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}
__global__ void add(const int* in, int* out, std::size_t size, int extra) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = (blockIdx.x * blockDim.x) + threadIdx.x; i < size; i += step) {
    out[i] = in[i] + extra;
  }
}

constexpr long long slow = 50'000'000;

/// A body for `update` of one datum, of either rank; on the device its columns are packed.
struct add_one {
  long long delay = 0;

  void operator()(cuda::context& c, device_span<int> x) const {
    if (delay > 0) dawdle<<<1, 1, 0, c.stream()>>>(delay);
    add<<<256, 256, 0, c.stream()>>>(x.data(), x.data(), x.size(), 1);
  }
  void operator()(cuda::context& c, matrix_view<int> x) const {
    (*this)(c, device_span<int>(x.data(), x.rows() * x.columns()));
  }
};

event submit_with_cuda_body(runtime& rt, const random_task& task) {
  const auto body = [kernel = task.kernel, throws = task.throws](cuda::context& c, const_words a,
                                                                 const_words b, words out) {
    if (kernel.salt % 16 == 3) dawdle<<<1, 1, 0, c.stream()>>>(200'000);
    mix<<<1, 128, 0, c.stream()>>>(kernel, a, b, out);
    if (!throws) return;
    const auto fail = [](int) { throw std::range_error("planted"); };
    if (kernel.salt % 2 == 0) fail(0);
    set_status<<<1, 1, 0, c.stream()>>>(c.late_status(fail), 1);
  };
  return task.submit(rt, [&body](auto builder) { return builder.cuda(body); });
}

TEST(Gpu, RandomGraphsOnTwoDevicesUnderACapMatchASequentialRun) {
  SKIP_WITHOUT_GPU();
  // The larger data is pinned on its second trip; the smaller always goes through staging buffers.
  for (const std::size_t largest : {std::size_t{400}, std::size_t{100000}}) {
    for (const std::size_t tasks_that_fit : {1U, 3U}) {
      const std::size_t cap = 3 * largest * sizeof(std::uint64_t) * tasks_that_fit;
      checked_runtime rt{{.threads = 4, .devices = "cpu,cuda:0,cuda:0", .device_memory = cap}};
      for (std::uint64_t seed = 0; seed < (largest == 400 ? 40 : 4); ++seed) {
        ASSERT_EQ(run_random_graph(rt, seed, {.largest = largest, .failures = seed % 2 == 1},
                                   submit_with_cuda_body),
                  "");
      }
      for (const device& each : rt.devices().subspan(1)) {
        EXPECT_GT(rt.usage(each).tasks, 0);
        EXPECT_TRUE(rt.usage(each).evictions > 0 || tasks_that_fit > 1);
        EXPECT_LE(rt.usage(each).peak_memory, cap);
      }
    }
  }
}

TEST(Gpu, StridedLoansTravelWhetherPinnedWhollyPartlyOrNot) {
  SKIP_WITHOUT_GPU();
  checked_runtime rt{{.devices = "cuda:0"}};
  constexpr std::size_t rows = 3001;
  constexpr std::size_t ld = 3010;
  constexpr std::size_t columns = 1777;
  for (const std::size_t halves_pinned : {0U, 1U, 2U}) {
    std::vector<int> memory(ld * columns);
    std::iota(memory.begin(), memory.end(), 0);
    const pinned_memory locked = rt.pin(std::span{memory}.first(memory.size() / 2 * halves_pinned));
    auto lent = rt.borrow(matrix_view(memory.data(), rows, columns, ld));
    rt.task(update(lent)).cuda(add_one{}).submit();
    lent.release();
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < memory.size(); ++i) {
      wrong += memory[i] != static_cast<int>(i) + (i % ld < rows ? 1 : 0) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0) << halves_pinned;
  }
}

TEST(Gpu, ConsumersElsewhereSeeTheEndOfSlowWork) {
  SKIP_WITHOUT_GPU();
  checked_runtime rt{{.devices = "cpu,cuda:0,cuda:0"}};
  const data<int> x = make_value(rt, 0);
  rt.task(update(x)).on(rt.devices()[1]).cuda(add_one{slow}).submit();
  rt.task(update(x)).on(rt.devices()[2]).cuda(add_one{slow}).submit();
  rt.task(update(x)).run([](std::span<int> v) { v[0] *= 10; });
  EXPECT_EQ(value_of(rt, x), 20);
}

TEST(Gpu, ASlowReaderSeesOldValuesWhileOthersFreeAndOverwrite) {
  SKIP_WITHOUT_GPU();
  checked_runtime rt{{.devices = "cuda:0", .device_memory = 4 * sizeof(int)}};
  const auto seen = rt.make<int>(1);
  data<int> source = make_value(rt, 42);
  rt.task(read(source), write(seen))
      .cuda([](cuda::context& c, device_span<const int> in, device_span<int> out) {
        dawdle<<<1, 1, 0, c.stream()>>>(slow);
        add<<<1, 1, 0, c.stream()>>>(in.data(), out.data(), 1, 0);
      })
      .submit();
  for (int i = 0; i < 10; ++i) {
    rt.task(write(source))
        .priority(i)
        .cuda([](cuda::context& c, device_span<int> out) {
          set_status<<<1, 1, 0, c.stream()>>>(out.data(), -1);
        })
        .submit();
    source = rt.make<int>(1);
  }
  EXPECT_EQ(value_of(rt, seen), 42);
}

TEST(Gpu, ScratchAndLibraryHandlesAreLent) {
  SKIP_WITHOUT_GPU();
  checked_runtime rt{{.devices = "cuda:0"}};
  const data<int> x = make_value(rt, 1);
  rt.task(update(x), scratch<int>(1))
      .cuda([](cuda::context& c, device_span<int> v, device_span<int> declared) {
        int current = -1;
        cudaGetDevice(&current);
        EXPECT_EQ(current, c.ordinal());
        EXPECT_TRUE(c.cublas() != nullptr && c.cusolver() != nullptr);
        const device_span<int> borrowed = c.scratch<int>(1);
        add<<<1, 1, 0, c.stream()>>>(v.data(), declared.data(), 1, 10);
        add<<<1, 1, 0, c.stream()>>>(declared.data(), borrowed.data(), 1, 100);
        add<<<1, 1, 0, c.stream()>>>(borrowed.data(), v.data(), 1, 1000);
      })
      .submit();
  EXPECT_EQ(value_of(rt, x), 1111);
}

TEST(Gpu, ThreadsMakeAndDropRuntimesWithWorkInFlight) {
  SKIP_WITHOUT_GPU();
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([] {
      std::vector<int> memory{0};
      for (int round = 0; round < 25; ++round) {
        loan<int> lent;
        checked_runtime rt{{.threads = 1, .devices = "cuda:0"}};
        group queue(rt);
        lent = rt.borrow(std::span{memory});
        rt.task(update(lent)).in(queue).cuda(add_one{10000}).submit();
        rt.task(update(lent)).cuda(add_one{}).submit();
      }
      EXPECT_EQ(memory[0], 50);
    });
  }
}

// The cases below provoke errors on purpose, so a run under compute-sanitizer leaves them out.

TEST(GpuFault, ARefusedLaunchFailsOnlyItsTask) {
  SKIP_WITHOUT_GPU();
  checked_runtime rt{{.devices = "cuda:0"}};
  const auto too_wide = [](cuda::context& c) { dawdle<<<1, 4096, 0, c.stream()>>>(1); };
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
    const event breaking = rt.task()
                               .cuda([](cuda::context& c) {
                                 dawdle<<<1, 1, 0, c.stream()>>>(slow);
                                 set_status<<<1, 1, 0, c.stream()>>>(nullptr, 1);
                               })
                               .submit();
    const event behind = rt.task().after(breaking).cuda([](cuda::context&) {}).submit();
    EXPECT_THAT([&] { breaking.wait(); }, ThrowsMessage<device_error>(HasSubstr("ILLEGAL")));
    EXPECT_THROW(behind.wait(), device_error);
    EXPECT_THROW(value_of(rt, only_there), device_error);
    rt.task(update(on_host)).cpu([](std::span<int> v) { ++v[0]; }).cuda(add_one{}).submit();
    EXPECT_EQ(value_of(rt, on_host), 6);
    EXPECT_THAT(rt.take_reports(), HasSubstr("cuda:0 was lost"));
  }
  std::exit(::testing::Test::HasFailure() ? 1 : 0);
}

TEST(GpuFault, AnIllegalAddressEndsEveryAffectedWaitWhileTheCpuGoesOn) {
  SKIP_WITHOUT_GPU();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(survive_an_illegal_address(), ::testing::ExitedWithCode(0), "");
}

[[noreturn]] void exit_with_kernels_pending() {
  runtime& rt = default_runtime();
  const data<int> x = make_value(rt, 0);
  for (int i = 0; i < 5; ++i) {
    rt.task(update(x))
        .cuda([](cuda::context& c, device_span<int> v) {
          c.cublas();
          add_one{slow}(c, v);
        })
        .submit();
  }
  rt.task(read(x)).run([](std::span<const int> v) { std::fprintf(stderr, "result %d\n", v[0]); });
  std::exit(7);
}

TEST(GpuFault, ExitFinishesPendingKernels) {
  SKIP_WITHOUT_GPU();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_kernels_pending(), ::testing::ExitedWithCode(7), "^result 5\n$");
}

} // namespace
} // namespace quiesce::testing
