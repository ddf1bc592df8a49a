// SYCL on a device that takes SPIR-V. The other tests run there too, in a build with
// QUIESCE_SYCL_GPU=spirv; these cover what is different there.
#include "frontends/sycl/opencl_fixture.hpp"

#include <random>

namespace quiesce::testing {

/// In gpu_helper.cpp.
SYCL_EXTERNAL float helper_elsewhere(float x); // NOLINT(readability-redundant-declaration)

namespace {

using sycl::errc;
using sycl::handler;

TEST_F(SyclOpenCl, ABufferAndItsPartsMigrateAmongAllDevices) {
  std::vector<sycl::queue> queues;
  for (const sycl::device& each : sycl::device::get_devices()) queues.emplace_back(each);
  std::vector<unsigned> host(3000, 1);
  std::vector<unsigned> model = host;
  std::mt19937 random(5);
  {
    sycl::buffer whole(host);
    for (unsigned round = 0; round < 200; ++round) {
      const std::size_t first = random() % 3 * 1000;
      const std::size_t source = random() % host.size();
      sycl::buffer<unsigned> part(whole, first, 1000);
      sycl::buffer<unsigned> carried(1);
      queues[random() % queues.size()].submit([&](handler& h) {
        h.copy(sycl::accessor(whole, h, sycl::range(1), sycl::id(source), sycl::read_only),
               sycl::accessor(carried, h, sycl::no_init));
      });
      queues[random() % queues.size()].submit([&](handler& h) {
        const std::array both{sycl::accessor(carried, h),
                              round % 2 == 0
                                  ? sycl::accessor(part, h)
                                  : sycl::accessor(whole, h, sycl::range(1000), sycl::id(first))};
        h.parallel_for(1000, [=](std::size_t i) {
          both[1][i] = (both[1][i] * 3) + both[round / 200][0] + round;
        });
      });
      const unsigned value = model[source];
      for (unsigned& each : std::span(model).subspan(first, 1000))
        each = (each * 3) + value + round;
    }
  }
  EXPECT_EQ(host, model);
}

TEST_F(SyclOpenCl, CopiesAndFillsWorkBetweenEveryKindOfMemoryOfEveryDevice) {
  using odd = std::array<char, 3>;
  constexpr std::size_t size = 10'003;
  std::vector<odd> ordinary(2 * size);
  std::vector<std::pair<odd*, sycl::queue>> places{{ordinary.data(), queue}};
  for (const sycl::device& each : sycl::device::get_devices()) {
    const sycl::queue own(each);
    for (const auto kind :
         {sycl::usm::alloc::host, sycl::usm::alloc::shared, sycl::usm::alloc::device})
      places.emplace_back(sycl::malloc<odd>(2 * size, own, kind), own);
  }
  odd value{0, 1, 2};
  for (auto& [from, owner] : places) {
    for (const auto& [to, unused] : places) {
      ++value[0];
      owner.fill(from, value, size).wait();
      queue.copy(from, to + size, size);
      std::vector<odd> result(size);
      queue.copy(to + size, result.data(), size).wait_and_throw();
      ASSERT_EQ(std::ranges::count(result, value), size);
    }
  }
  for (const auto& [first, owner] : std::span(places).subspan(1)) sycl::free(first, owner);
}

TEST_F(SyclOpenCl, OneBufferAndUsmCopiesPassAmongTheCpuCudaAndOpenCl) {
  std::vector<sycl::queue> queues{queue, sycl::queue(sycl::cpu_selector_v)};
  for (const sycl::device& each : sycl::device::get_devices()) {
    if (each.get_backend() == sycl::backend::ext_oneapi_cuda && queues.size() == 2)
      queues.emplace_back(each);
  }
  if (queues.size() == 2)
    GTEST_SKIP() << "needs sycl-gpu: a GPU, and a build with QUIESCE_SYCL_GPU";
  constexpr std::size_t size = 10'003;
  std::vector<unsigned> host(size);
  std::iota(host.begin(), host.end(), 0U);
  std::vector<unsigned> model = host;
  std::vector<unsigned> carried(size, 1);
  std::vector<unsigned> found(size);
  std::array<unsigned*, 3> blocks{};
  for (std::size_t i = 0; i < 3; ++i) blocks[i] = sycl::malloc_device<unsigned>(size, queues[i]);
  {
    sycl::buffer values(host);
    sycl::event last = queue.fill(blocks[0], 1U, size);
    // Each device follows each other one twice: once it makes the copy, and once the other does.
    for (const bool pulls : {true, false}) {
      for (std::size_t from = 0; const std::size_t to : {1U, 2U, 0U, 2U, 1U, 0U}) {
        unsigned* const own = blocks[to];
        last = queues[pulls ? to : from].copy(blocks[from], own, size, last);
        last = queues[to].submit([&](handler& h) {
          h.depends_on(last);
          const sycl::accessor all(values, h);
          h.parallel_for(size, [=](std::size_t i) { own[i] += all[i] = (all[i] * 3) + own[i]; });
        });
        for (std::size_t i = 0; i < size; ++i) carried[i] += model[i] = (model[i] * 3) + carried[i];
        from = to;
      }
    }
    queue.copy(blocks[0], found.data(), size, last).wait();
  }
  EXPECT_EQ(host, model);
  EXPECT_EQ(found, carried);
  for (std::size_t i = 0; i < 3; ++i) sycl::free(blocks[i], queues[i]);
}

TEST_F(SyclOpenCl, AFailingExitEndsThoughAKernelDoesNot) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave_it_running = [this] {
    using flag = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::system>;
    int* const state = sycl::malloc_shared<int>(1, queue);
    *state = 0;
    queue.single_task([=] {
      flag(*state).store(1);
      while (flag(*state) == 1) {
      }
    });
    while (flag(*state) == 0) std::this_thread::yield();
    std::fputs("buffered", fdopen(STDERR_FILENO, "w"));
#if !__GLIBC_PREREQ(2, 38) // From then on, `exit` itself waits for a stream's lock.
    flockfile(stdin);      // As a thread that waits for input does.
#endif
    std::exit(3);
  };
  setenv("QUIESCE_STALL", "0.1", 1); // The child makes its runtime anew.
  EXPECT_EXIT(leave_it_running(), ::testing::ExitedWithCode(3), "abandons work.*buffered");
  unsetenv("QUIESCE_STALL");
}

TEST_F(SyclOpenCl, GroupFunctionsAtomicsAndReductionsAgreeWithLoops) {
  constexpr std::size_t items = 75;
  auto results = on_device<int>(4 * items);
  auto sum = on_device<double>(1);
  int largest = 0;
  {
    sycl::buffer<int> most(&largest, 1);
    queue.submit([&](handler& h) {
      const sycl::local_accessor<int> turned(items, h);
      const auto kernel = [=, out = results.data(), total = sum.data()](sycl::nd_item<2> item,
                                                                        auto& maximum) {
        const std::size_t own = item.get_local_linear_id();
        const int value = static_cast<int>(own * own);
        turned[own] = value;
        sycl::group_barrier(item.get_group());
        int result = turned[items - 1 - own];
        result += sycl::exclusive_scan_over_group(item.get_group(), value, sycl::plus<>());
        result += sycl::shift_group_right(item.get_sub_group(), value, 1);
        out[(item.get_group_linear_id() * items) + own] = result;
        sycl::atomic_ref<double, sycl::memory_order::relaxed, sycl::memory_scope::device>(*total) +=
            0.5;
        maximum.combine(value);
      };
      h.parallel_for(sycl::nd_range<2>({10, 30}, {5, 15}),
                     sycl::reduction(most, h, sycl::maximum<>()), kernel);
    });
  }
  for (int i = 0; i < 4 * 75; ++i) {
    const int own = i % 75;
    const int before = own % 32 == 0 ? own : own - 1;
    ASSERT_EQ(results[i],
              ((74 - own) * (74 - own)) + ((own - 1) * own * (2 * own - 1) / 6) + (before * before))
        << i;
  }
  EXPECT_EQ(sum[0], 150);
  EXPECT_EQ(largest, 74 * 74);
}

/// PoCL gets both wrong with its own settings.
TEST_F(SyclOpenCl, AnItemKeepsWhatItReadBeforeABarrierAndSeesItsOwnStores) {
  auto values = on_device<int>(128);
  std::iota(values.begin(), values.end(), 0);
  queue
      .parallel_for(sycl::nd_range<1>(64, 64),
                    [at = values.data(), zero = values[0]](sycl::nd_item<1> item) {
                      const std::size_t own = item.get_local_id(0);
                      const int opposite = at[127 - own];
                      sycl::group_barrier(item.get_group());
                      at[2 * own] = opposite;
                      at[(2 * own) + 1] = at[(2 * own) + zero] + 1000;
                    })
      .wait();
  for (int i = 0; i < 128; ++i) ASSERT_EQ(values[i], 127 - (i / 2) + (i % 2 * 1000)) << i;
}

TEST_F(SyclOpenCl, ASubGroupFunctionThatOnlySomeSubGroupsCallIsRightOrRefused) {
  auto results = on_device<int>(64, -1);
  const auto run = [&] {
    queue
        .parallel_for(sycl::nd_range<1>(64, 64),
                      [out = results.data()](sycl::nd_item<1> item) {
                        const int own = static_cast<int>(item.get_local_id(0));
                        if (own >= 32) out[own] = sycl::group_broadcast(item.get_sub_group(), own);
                      })
        .wait();
  };
  if (is_pocl(device)) {
    EXPECT_THAT(run, refuses(errc::kernel_not_supported, "PoCL gets wrong"));
  } else {
    run();
    EXPECT_EQ(std::ranges::count(results, 32), 32);
    EXPECT_EQ(std::ranges::count(results, -1), 32);
  }
}

struct packed_bits {
  unsigned low : 5;
  int middle : 11;
  unsigned high : 8;
  char last;
};

std::array<std::uint64_t, 7> wide_results(std::uint64_t a, std::uint64_t b, packed_bits& bits) {
  __extension__ using wide = __int128;
  __extension__ using natural = unsigned __int128;
  const wide product = wide{static_cast<std::int64_t>(a)} * static_cast<std::int32_t>(b);
  natural sum = 0;
  for (std::uint64_t i = 0; i < b % 5; ++i) sum += (natural{a} << (b % 128)) - i;
  bits.middle = static_cast<int>(a % 999) - 500;
  bits.high += bits.low;
  const std::array names{"a", "bcd", "ef"};
  return {static_cast<std::uint64_t>(product >> (a % 128)),
          static_cast<std::uint64_t>(sum >> (a % 127)),
          product < static_cast<wide>(sum) ? 1U : 0U,
          sycl::mul_hi(a, b),
          sycl::mad_sat(a, b % 3, b),
          static_cast<std::uint64_t>(bits.middle * static_cast<int>(bits.high)),
          std::strlen(names[b % 3])};
}

TEST_F(SyclOpenCl, IntegersOfOddWidthsAndTablesOfTextsGiveTheHostsResults) {
  struct trial {
    std::uint64_t a, b;
    packed_bits bits;
    std::array<std::uint64_t, 7> results;
  };
  auto trials = on_device<trial>(500);
  std::mt19937_64 random(1);
  for (trial& each : trials) each = {random(), random(), {17, 0, 250, 'x'}, {}};
  std::vector<trial> model(trials.begin(), trials.end());
  const auto step = [](trial& one) { one.results = wide_results(one.a, one.b, one.bits); };
  queue.parallel_for(500, [=, all = trials.data()](std::size_t i) { step(all[i]); }).wait();
  for (std::size_t i = 0; i < model.size(); ++i) {
    step(model[i]);
    ASSERT_EQ(trials[i].results, model[i].results) << i;
    ASSERT_EQ(trials[i].bits.last, 'x');
  }
}

constexpr sycl::specialization_id<int> factor{2};
constexpr sycl::specialization_id<int> untouched{5};

TEST_F(SyclOpenCl, AKernelMayCaptureMuchReadConstantsAndCallAnotherFile) {
  auto results = on_device<float>(2);
  std::array<float, 2000> large{};
  large.back() = 16;
  queue
      .submit([&](handler& h) {
        h.set_specialization_constant<factor>(3);
        h.single_task([=, out = results.data()](sycl::kernel_handler own) {
          out[0] = helper_elsewhere(large[1999 - static_cast<std::size_t>(out[0])]);
          out[1] = static_cast<float>(own.get_specialization_constant<factor>() *
                                      own.get_specialization_constant<untouched>());
        });
      })
      .wait();
  EXPECT_THAT(results, ElementsAre(::testing::FloatEq(4), 15));
}

TEST_F(SyclOpenCl, AStreamAndPrintfPrint) {
  ::testing::internal::CaptureStdout();
  queue.submit([&](handler& h) {
    h.single_task([out = sycl::stream(100, 100, h)] { out << "half " << 0.5F << sycl::endl; });
  });
  queue.single_task([size = std::size_t{1} << 40] { std::printf("%s %zu\n", "size", size); })
      .wait();
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "half 0.5\nsize 1099511627776\n");
}

TEST_F(SyclOpenCl, AnItemThatFailsACheckIsAnErrorAndTheDeviceGoesOn) {
  auto results = on_device<int>(4);
  const auto run = [&](std::size_t count) {
    queue
        .parallel_for(count,
                      [out = results.data()](std::size_t i) {
                        out[i] = std::array{1, 2, 3}.at(i) + 10 * out[i];
                      })
        .wait_and_throw();
  };
  run(4);
  EXPECT_THAT(log.messages, ElementsAre(AllOf(HasSubstr("has stopped"), HasSubstr("array::at"))));
  results.assign(4, 1);
  run(3);
  EXPECT_THAT(results, ElementsAre(11, 12, 13, 1));
  EXPECT_EQ(log.messages.size(), 1U);
}

TEST_F(SyclOpenCl, WhatTheDeviceCannotDoIsRefusedByName) {
  const std::size_t bytes = device.get_info<sycl::info::device::local_mem_size>();
  auto result = on_device<char>(1);
  const auto use_local = [&](std::size_t count) {
    queue
        .submit([&](handler& h) {
          const sycl::local_accessor<char> local(count, h);
          h.parallel_for(sycl::nd_range<1>(2, 2), [=, out = result.data()](sycl::nd_item<1> item) {
            if (item.get_local_id(0) == 1) local[count - 1] = 7;
            sycl::group_barrier(item.get_group());
            if (item.get_local_id(0) == 0) *out = local[count - 1];
          });
        })
        .wait_and_throw();
  };
  use_local(bytes);
  EXPECT_EQ(result[0], 7);
  EXPECT_THAT([&] { use_local(bytes + 1); }, refuses(errc::memory_allocation, "local"));
  EXPECT_FALSE(device.has(sycl::aspect::ext_oneapi_clock_device));
  const auto large = [all = std::array<char, 40'000>{}, out = result.data()] { *out = all[9]; };
  EXPECT_THAT([&] { queue.single_task(large); },
              refuses(errc::kernel_argument, "captures too much"));
}

/// Each turn submits a kernel and a host task that depends on it, and then waits for the next
/// kernel.
TEST_F(SyclOpenCl, ALoopOfKernelsAndHostTasksEndsEveryTime) {
  sycl::queue unordered(device);
  std::atomic<int> host_tasks{0};
  int* const cells = sycl::malloc_shared<int>(100, unordered);
  unordered.fill(cells, 0, 100).wait();
  const auto flip = [&](const sycl::event& after, int bits) {
    return unordered.parallel_for(100, after, [=](std::size_t i) { cells[i] ^= bits; });
  };
  int model = 0;
  for (int turn = 0; turn < 18'000; ++turn) {
    const sycl::event first = flip({}, turn);
    unordered.submit([&](handler& h) {
      h.depends_on(first);
      h.host_task([&] { ++host_tasks; });
    });
    flip(first, turn * 7).wait();
    model ^= turn ^ (turn * 7);
  }
  unordered.wait();
  EXPECT_EQ(std::count(cells, cells + 100, model), 100);
  EXPECT_EQ(host_tasks, 18'000);
  sycl::free(cells, unordered);
}

} // namespace
} // namespace quiesce::testing
