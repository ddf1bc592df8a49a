// What only a GPU has: its limits, its memory, and CUDA's own calls. Cases with `Fault` in their
// names provoke errors on purpose.
#include "frontends/sycl/checks.hpp"

#include <quiesce/runtime.hpp>

#ifdef QUIESCE_DETAIL_SYCL_GPU
#include <cuda_runtime.h>
#endif

#include <random>
#include <set>

namespace quiesce::testing {

/// In gpu_helper.cpp.
SYCL_EXTERNAL float helper_elsewhere(float x);

namespace {

using sycl::errc;
using sycl::handler;

class SyclGpu : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  void SetUp() override {
    if (!on_a_gpu()) GTEST_SKIP() << "needs sycl-gpu: a GPU, and a build with QUIESCE_SYCL_GPU";
  }

  sycl::queue queue{sycl::property::queue::in_order()};
};

TEST_F(SyclGpu, IsOnAPlatformOfItsOwnAndTellsItsLimits) {
  const sycl::device gpu = queue.get_device();
  EXPECT_EQ(queue.single_task([] {}).get_backend(), sycl::backend::ext_oneapi_cuda);
  EXPECT_EQ(sycl::platform::get_platforms().size(), 2U);
  EXPECT_THAT(gpu.get_info<sycl::info::device::name>(), HasSubstr("NVIDIA"));
  EXPECT_THAT([&] { sycl::context({gpu, sycl::device(sycl::cpu_selector_v)}); },
              refuses(errc::invalid, "both"));

  const std::size_t words = gpu.get_info<sycl::info::device::local_mem_size>() / sizeof(int);
  auto result = shared<int>(1);
  const auto use_local = [&](std::size_t count) {
    queue
        .submit([&](handler& h) {
          const sycl::local_accessor<int> local(count, h);
          h.parallel_for(sycl::nd_range<1>(2, 2), [=, at = result.data()](sycl::nd_item<1> item) {
            if (item.get_local_id(0) == 1) local[count - 1] = 7;
            sycl::group_barrier(item.get_group());
            if (item.get_local_id(0) == 0) *at = local[count - 1];
          });
        })
        .wait();
  };
  use_local(words);
  EXPECT_EQ(result[0], 7);
  EXPECT_THAT([&] { use_local(words + 1); }, refuses(errc::memory_allocation, "local accessors"));
}

TEST_F(SyclGpu, DoesNotFaultOnAReadJustPastTheLastLocalAccessor) {
  constexpr std::size_t items = 1024;
  auto result = shared<double>(items);
  queue
      .submit([&](handler& h) {
        const sycl::local_accessor<int> count(1, h);
        const sycl::local_accessor<double> values(items, h);
        h.parallel_for(sycl::nd_range<1>(items, items),
                       [=, at = result.data()](sycl::nd_item<1> item) {
                         const std::size_t own = item.get_local_id(0);
                         if (own == 0) count[0] = 1;
                         values[own] = static_cast<double>(own);
                         sycl::group_barrier(item.get_group());
                         at[own] = (&values[own])[std::ptrdiff_t{16} * count[0]];
                       });
      })
      .wait_and_throw();
  EXPECT_EQ(result[items - 17], items - 1);
}

TEST_F(SyclGpu, TakesCapturesUpToItsLimitAndNamesOneBeyondIt) {
  auto result = shared<int>(1);
  std::array<int, 7934> fitting{}; // With the pointer, 31 KiB.
  fitting.back() = 3;
  queue.single_task([fitting, at = result.data()] { *at = fitting[7933 - *at]; }).wait();
  EXPECT_EQ(result[0], 3);
  const auto large = [all = std::array<int, 7936>{9}, at = result.data()] { *at = all[*at - 3]; };
  EXPECT_THAT([&] { queue.single_task<class too_large>(large); },
              refuses(errc::kernel_argument, "too_large", "captures too much"));
  queue.submit([&](handler& h) { h.single_task(large); }, sycl::queue(sycl::cpu_selector_v)).wait();
  EXPECT_EQ(result[0], 9);
}

TEST_F(SyclGpu, RangesBeyondTheGridAndBeyondAnIntVisitEveryItem) {
  auto totals = shared<std::uint64_t>(2);
  // One item in 4,099 is counted, with its number.
  const auto note = [at = totals.data()](std::size_t i) {
    using counter =
        sycl::atomic_ref<std::uint64_t, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    if (i % 4099 != 0) return;
    ++counter(at[0]);
    counter(at[1]) += i;
  };
  const auto expect = [&](std::size_t size) {
    queue.wait();
    const std::uint64_t count = (size + 4098) / 4099;
    EXPECT_THAT(totals, ElementsAre(count, count * (count - 1) / 2 * 4099)) << size;
    totals[0] = totals[1] = 0;
  };
  constexpr std::size_t huge = (std::size_t{1} << 32) + 5000;
  queue.parallel_for(huge, [=](std::size_t i) { note(i); });
  expect(huge);
  for (const sycl::range<3> shape :
       {sycl::range(70'000, 2, 256), {2, 70'000, 257}, {5'000'000, 1, 1}}) {
    queue.parallel_for(shape, [=](sycl::item<3> item) { note(item.get_linear_id()); });
    expect(shape.size());
  }
  for (const sycl::nd_range<3>& shape : {sycl::nd_range<3>({70'000, 4, 6}, {1, 2, 3}),
                                         {{2, 140'000, 6}, {1, 2, 3}},
                                         {{700, 4, 6}, {100, 2, 3}}}) {
    queue.parallel_for(shape, [=](sycl::nd_item<3> item) { note(item.get_global_linear_id()); });
    expect(shape.get_global_range().size());
  }
  queue
      .parallel_for(huge, sycl::reduction(totals.data(), sycl::plus<>()),
                    [](auto, auto& sum) { ++sum; })
      .wait();
  EXPECT_EQ(totals[0], huge);
}

TEST_F(SyclGpu, ASubGroupRunsAlongTheLastDimensionAndAHelperMayBeInAnotherFile) {
  auto results = shared<float>(64);
  queue
      .parallel_for(sycl::nd_range<2>({2, 32}, {2, 32}),
                    [at = results.data()](sycl::nd_item<2> item) {
                      const std::size_t rows = sycl::reduce_over_group(
                          item.get_sub_group(), item.get_local_id(0), sycl::plus<>());
                      at[item.get_global_linear_id()] = helper_elsewhere(static_cast<float>(rows));
                    })
      .wait();
  EXPECT_EQ(results.front(), 1);
  EXPECT_NEAR(results.back(), std::exp2(32.0F / 8), 1e-5);
}

TEST_F(SyclGpu, ABufferAndItsPartsMigrateBetweenTheCpuAndTheGpu) {
  constexpr std::size_t size = 3000;
  std::array queues{queue, sycl::queue(), sycl::queue(sycl::cpu_selector_v)};
  std::vector<unsigned> host(size, 1);
  std::vector<unsigned> model = host;
  std::mt19937 random(5);
  {
    sycl::buffer whole(host);
    for (unsigned round = 0; round < 300; ++round) {
      const std::size_t first = random() % 3 * 1000;
      const std::size_t source = random() % size;
      sycl::buffer<unsigned> part(whole, first, 1000);
      sycl::buffer<unsigned> carried(1);
      queues.at(random() % 3).submit([&](handler& h) {
        h.copy(sycl::accessor(whole, h, sycl::range(1), sycl::id(source), sycl::read_only),
               sycl::accessor(carried, h, sycl::no_init));
      });
      queues.at(random() % 3).submit([&](handler& h) {
        const sycl::accessor in(carried, h, sycl::read_only);
        const sycl::accessor out =
            round % 2 == 0 ? sycl::accessor(part, h)
                           : sycl::accessor(whole, h, sycl::range(1000), sycl::id(first));
        h.parallel_for(1000, [=](std::size_t i) { out[i] = (out[i] * 3) + in[0] + round; });
      });
      const unsigned value = model[source];
      for (unsigned& each : std::span(model).subspan(first, 1000))
        each = (each * 3) + value + round;
    }
  }
  EXPECT_EQ(host, model);
}

TEST_F(SyclGpu, CopiesAndFillsWorkBetweenEveryKindOfMemory) {
  constexpr std::size_t size = 100'003;
  std::vector<double> pageable(2 * size);
  const std::array kinds{pageable.data(), sycl::malloc_host<double>(2 * size, queue),
                         sycl::malloc_shared<double>(2 * size, queue),
                         sycl::malloc_device<double>(2 * size, queue)};
  std::vector<double> result(size);
  double value = 0;
  for (double* const from : kinds) {
    for (double* const to : kinds) {
      queue.fill(from, value += 0.1, size);
      queue.prefetch(from, size);
      queue.copy(from, to + size, size);
      queue.copy(to + size, result.data(), size).wait();
      ASSERT_EQ(std::count(result.begin(), result.end(), value), size);
    }
  }
  for (double* const each : std::span(kinds).subspan(1)) sycl::free(each, queue);
}

TEST_F(SyclGpu, ItsTimesAreOrderedAndMeasureTheKernelAlone) {
  using namespace sycl::info::event_profiling;
  sycl::queue timed{{sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()}};
  auto value = shared<float>(1, 1);
  std::vector<sycl::event> events;
  events.reserve(300);
  for (int i = 0; i < 300; ++i) {
    events.push_back(i % 50 == 49 ? on_host(timed, [] {})
                                  : timed.single_task([at = value.data(), i] {
                                      for (int k = 0; k < (i == 100 ? 2'000'000 : 1); ++k)
                                        *at = sycl::sin(*at) + 1;
                                    }));
  }
  const auto taken = [&](std::size_t i) {
    return events[i].get_profiling_info<command_end>() -
           events[i].get_profiling_info<command_start>();
  };
  for (std::size_t i = 1; i < events.size(); ++i) {
    const std::uint64_t start = events[i].get_profiling_info<command_start>();
    ASSERT_GE(start, events[i].get_profiling_info<command_submit>());
    ASSERT_GE(start, events[i - 1].get_profiling_info<command_end>()) << i;
  }
  EXPECT_GT(taken(100), 2'000'000U); // Each step takes well over a nanosecond.
}

#ifdef QUIESCE_DETAIL_SYCL_GPU
TEST_F(SyclGpu, ANativeCommandRunsInTheQueuesOrderOnItsBuffers) {
  error_log log;
  sycl::queue ordered(log.handler(), sycl::property::queue::in_order());
  sycl::buffer<int> values(4);
  gate closed(ordered);
  ordered.fill(sycl::accessor(values), 5);
  ordered.submit([&](handler& h) {
    const sycl::accessor all(values, h, sycl::range(2), sycl::id(2));
    h.ext_codeplay_enqueue_native_command([=](const sycl::interop_handle& gpu) {
      constexpr auto cuda = sycl::backend::ext_oneapi_cuda;
      auto* const first = reinterpret_cast<int*>(gpu.get_native_mem<cuda>(all));
      cudaMemsetAsync(first + 2, 0, sizeof(int), gpu.get_native_queue<cuda>());
      throw std::runtime_error("planted");
    });
  });
  ordered.submit([&](handler& h) {
    h.parallel_for(4, [all = sycl::accessor(values, h)](auto i) { ++all[i]; });
  });
  closed.open();
  ordered.wait_and_throw();
  const sycl::host_accessor all(values);
  EXPECT_THAT(std::vector(all.begin(), all.end()), ElementsAre(6, 6, 1, 6));
  EXPECT_THAT(log.messages, ElementsAre("planted"));
}

TEST_F(SyclGpu, ACommandWhoseBuffersFindNoRoomIsOneAsynchronousError) {
  error_log log;
  sycl::queue handled(log.handler());
  auto result = shared<int>(1);
  constexpr std::size_t left = std::size_t{256} << 20;
  default_runtime().trim(default_runtime().devices()[1]).wait();
  std::size_t room = 0;
  std::size_t whole = 0;
  ASSERT_EQ(cudaMemGetInfo(&room, &whole), cudaSuccess);
  void* taken = nullptr;
  ASSERT_EQ(cudaMalloc(&taken, room - left), cudaSuccess);
  sycl::buffer<char> first(4 * left);
  sycl::buffer<char> second(4 * left);
  const auto fill = [&](sycl::buffer<char>& large) {
    return handled.fill(sycl::accessor(large, sycl::write_only, sycl::no_init), 'x');
  };
  const sycl::event failed = fill(first);
  failed.wait();
  fill(second);
  handled.single_task([at = result.data()] { *at = 1; });
  handled.wait();
  EXPECT_THAT(log.messages, ElementsAre());
  handled.wait_and_throw();
  failed.wait_and_throw();
  cudaFree(taken);
  EXPECT_THAT(log.messages, ElementsAre(HasSubstr("cuda:"), HasSubstr("cuda:")));
  EXPECT_EQ(result[0], 1);
  EXPECT_THAT([&] { sycl::host_accessor(first, sycl::read_only); },
              refuses(errc::memory_allocation, "cuda:"));
}

TEST_F(SyclGpu, WorksWhileAnotherThreadCapturesAGraphAndLeavesThatWhole) {
  auto marks = shared<int>(1, 7);
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  cudaMemsetAsync(marks.data(), 0, sizeof(int), stream);
  int sum = 0;
  std::thread([&] {
    constexpr std::size_t count = 20 << 20; // Too large to be kept for reuse.
    sycl::queue timed{
        {sycl::property::queue::in_order(), sycl::property::queue::enable_profiling()}};
    int* const values = sycl::malloc_device<int>(count, timed);
    int* const total = sycl::malloc_host<int>(1, timed);
    *total = 0;
    timed.fill(values, 1, count);
    timed
        .parallel_for(count, sycl::reduction(total, sycl::plus<>()),
                      [=](auto i, auto& all) { all += values[i]; })
        .get_profiling_info<sycl::info::event_profiling::command_end>();
    timed.copy(total, values, 1);
    timed.copy(values, &sum, 1).wait();
    sycl::free(values, timed);
    sycl::free(total, timed);
  }).join();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_EQ(sum, 20 << 20);
  std::size_t nodes = 0;
  cudaGraphGetNodes(graph, nullptr, &nodes);
  EXPECT_EQ(nodes, 1U);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST_F(SyclGpu, FreedUsmOfEverNewSizesDoesNotPileUpWhileAnotherQueueIsBusy) {
  constexpr std::size_t step = std::size_t{2} << 20;
  sycl::queue other;
  gate closed(other);
  std::vector<void*> blocks;
  for (std::size_t round = 0; round < 16; ++round) {
    blocks.push_back(sycl::malloc_device((64 + round) * step, queue));
    sycl::free(blocks.back(), queue);
  }
  std::size_t still_allocated = 0;
  for (std::size_t round = 0; round < blocks.size(); ++round) {
    bool is_reused = false;
    for (std::size_t later = round + 1; later < blocks.size(); ++later) {
      const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(blocks[round]) -
                                    reinterpret_cast<std::uintptr_t>(blocks[later]);
      is_reused = is_reused || offset < (64 + later) * step;
    }
    cudaPointerAttributes found{};
    EXPECT_EQ(cudaPointerGetAttributes(&found, blocks[round]), cudaSuccess);
    if (found.type == cudaMemoryTypeDevice && !is_reused) ++still_allocated;
  }
  closed.open();
  EXPECT_LE(still_allocated, 8U);
}
#endif

TEST_F(SyclGpu, FreedUsmIsReusedWhileAnotherQueueIsBusy) {
  constexpr std::size_t bytes = std::size_t{128} << 20;
  sycl::queue other;
  gate closed(other);
  std::set<void*> distinct;
  for (int round = 0; round < 8; ++round) {
    void* const block = sycl::malloc_device(bytes, queue);
    distinct.insert(block);
    queue.memset(block, 1, bytes);
    queue.wait();
    sycl::free(block, queue);
  }
  closed.open();
  EXPECT_EQ(distinct.size(), 1U);
}

TEST_F(SyclGpu, AThreadsLongSumDoesNotDrift) {
  constexpr std::size_t count = std::size_t{1} << 28;
  auto sum = shared<float>(1);
  queue
      .parallel_for(sycl::nd_range<1>(count, 1), sycl::reduction(sum.data(), sycl::plus<>()),
                    [](auto, auto& total) { total += 0.1F; })
      .wait();
  EXPECT_NEAR(sum[0] / (count * 0.1), 1, 2e-5);
}

// A death test starts a process of its own, with its own settings and its own GPU to lose.
TEST_F(SyclGpu, UsmBeyondTheMemoryIsRefusedAndWhatIsFreedComesBack) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("QUIESCE_DEVICE_MEMORY", "64M", 1);
  const auto beyond_the_cap = [this] {
    constexpr std::size_t bytes = 40 << 20;
    void* const first = sycl::malloc_device(bytes, queue);
    const bool refused =
        first && !sycl::malloc_shared(bytes, queue) && !sycl::malloc_device(bytes, queue);
    sycl::buffer<char> large(2 * bytes);
    try {
      queue.fill(sycl::accessor(large), 'x');
    } catch (const sycl::exception& error) {
      std::fputs(error.what(), stderr);
    }
    queue.memset(first, 0, bytes);
    sycl::free(first, queue);
    std::exit(refused && sycl::malloc_shared(bytes, queue) ? 0 : 1);
  };
  EXPECT_EXIT(beyond_the_cap(), ::testing::ExitedWithCode(0),
              "shared USM are refused.*bytes of buffers at once");
  unsetenv("QUIESCE_DEVICE_MEMORY");
}

TEST_F(SyclGpu, UsmAndBuffersShareTheCapAndEachMakesRoomForTheOther) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("QUIESCE_DEVICE_MEMORY", "64M", 1);
  const auto in_turn = [this] {
    constexpr std::size_t bytes = 40 << 20;
    sycl::buffer<char> first(bytes);
    sycl::buffer<char> second(bytes);
    queue.fill(sycl::accessor(first, sycl::write_only, sycl::no_init), 'x').wait();
    void* const usm = sycl::malloc_device(bytes, queue);
    const bool evicted = default_runtime().usage(default_runtime().devices()[1]).evictions > 0;
    if (!usm || !evicted) std::exit(1);
    // The buffer's command is on another queue, so only the pending free holds it back.
    gate closed(queue);
    queue.memset(usm, 0, bytes);
    sycl::free(usm, queue);
    sycl::queue other;
    other.fill(sycl::accessor(second, sycl::write_only, sycl::no_init), 'y');
    closed.open();
    other.wait_and_throw();
    const bool kept = sycl::host_accessor(first)[bytes - 1] == 'x' &&
                      sycl::host_accessor(second)[bytes - 1] == 'y';
    std::exit(kept ? 0 : 2);
  };
  EXPECT_EXIT(in_turn(), ::testing::ExitedWithCode(0), "");
  unsetenv("QUIESCE_DEVICE_MEMORY");
}

TEST_F(SyclGpu, AFaultEndsEveryWaitWithItsReasonAndLeavesTheCpu) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto fault = [this] {
    try {
      int copy = 0;
      sycl::buffer<int> value(1);
      value.set_final_data(&copy);
      queue.submit([&](handler& h) {
        h.single_task(
            [x = sycl::accessor(value, h), at = static_cast<int*>(nullptr)] { x[0] = ++*at; });
      });
      queue.single_task([] {}).wait();
    } catch (const sycl::exception& error) {
      std::fprintf(stderr, "caught: %s\n", error.what());
    }
    int result = 1;
    sycl::queue(sycl::cpu_selector_v).single_task([at = &result] { *at = 0; }).wait();
    std::exit(result);
  };
  EXPECT_EXIT(fault(), ::testing::ExitedWithCode(0), "final data.*caught: .*illegal");
}

} // namespace
} // namespace quiesce::testing
