// Memory whose address the program holds, and how it shares a device with the data of tasks.
#include "engine/memory/shared_budget.hpp"
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace quiesce::testing {
namespace {

constexpr std::size_t mib = std::size_t{1} << 20;

TEST(SharedBudget, SharedMemoryCountsWhetherOrNotTheDriverSeesIt) {
  detail::shared_budget budget(900);
  EXPECT_EQ(budget.room(1000), 900U);
  EXPECT_EQ(budget.room(800), 800U);
  budget.add(300, true);
  EXPECT_EQ(budget.room(800), 500U); // Untouched.
  EXPECT_EQ(budget.room(500), 500U); // Resident.
  EXPECT_EQ(budget.room(200), 200U); // Buffers have taken some.
  budget.add(150, true);
  EXPECT_EQ(budget.room(200), 50U);
  EXPECT_EQ(budget.room(850), 400U); // They have given it back.
  budget.add(400, false);
  budget.remove(450, true);
  EXPECT_EQ(budget.room(450), 450U);
}

class Allocation : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  void SetUp() override { start(8 * mib); }
  void TearDown() override {
    rt.reset();
    EXPECT_EQ(machine.allocated + machine.allocated_on_host, 0);
  }

  void start(std::optional<std::size_t> cap) {
    rt.emplace(options{.devices = "cpu,sim:1", .device_memory = cap});
    gpu = rt->devices()[1];
  }
  /// A task that writes `value` to the start of `x` on the device.
  event fill(const data<char>& x, char value, const std::atomic<bool>* gate = nullptr) {
    return sim::with_kernel(
               rt->task(write(x)), [value](device_span<char> v) { v.data()[0] = value; }, gate)
        .submit();
  }
  auto allocating(std::size_t bytes, allocation_kind kind = allocation_kind::device,
                  std::optional<std::chrono::duration<double>> limit = {}) {
    return [=, this] { static_cast<void>(rt->allocate(bytes, gpu, kind, limit)); };
  }

  sim::machine machine;
  std::atomic<bool> open{false};
  std::optional<checked_runtime> rt;
  device gpu;
};

TEST_F(Allocation, ADeviceKnowsItsOrdinalWhateverItsIndex) {
  const checked_runtime other{{.devices = "sim:3,cpu,sim:0,sim:3"}};
  std::vector<int> ordinals;
  for (const device& each : other.devices()) ordinals.push_back(each.ordinal);
  EXPECT_THAT(ordinals, ::testing::ElementsAre(0, 3, 0, 3));
}

TEST_F(Allocation, IsReusedForTheSameSizeAndKindWithoutTheDriver) {
  allocation first = rt->allocate(1000, gpu);
  void* const address = first.data();
  EXPECT_EQ(first.size(), 1000);
  EXPECT_EQ(rt->usage(gpu).allocated, 1024);
  EXPECT_FALSE(first.reset());
  EXPECT_EQ(first.data(), nullptr);
  EXPECT_EQ(rt->usage(gpu).allocated, 0);
  EXPECT_EQ(rt->allocate(1024, gpu).data(), address);
  EXPECT_EQ(machine.allocations, 1);
  EXPECT_NE(rt->allocate(1000, gpu, allocation_kind::shared).data(), address);
  EXPECT_EQ(rt->allocate(0, gpu).data(), nullptr);
  rt->allocate(1, gpu).reset();
  EXPECT_EQ(machine.allocations, 3);
}

TEST_F(Allocation, EvictsDataToMakeRoomAndIsNeverEvictedItself) {
  const std::array all{rt->make<char>(3 * mib), rt->make<char>(3 * mib)};
  for (const data<char>& each : all) fill(each, 'a').wait();
  EXPECT_THROW(allocating(4 * mib, allocation_kind::device, 0s)(), out_of_memory);
  EXPECT_EQ(rt->usage(gpu).evictions, 0);
  const allocation held = rt->allocate(4 * mib, gpu);
  EXPECT_EQ(rt->usage(gpu).evictions, 2);
  std::memset(held.data(), 'h', held.size());
  for (const data<char>& each : all) {
    sim::with_kernel(rt->task(update(each)), [](device_span<char> v) { ++v.data()[0]; })
        .submit()
        .wait();
    EXPECT_LE(machine.allocated, 8 * mib);
  }
  rt->trim(gpu).wait();
  EXPECT_EQ(machine.allocated, 4 * mib);
  for (const data<char>& each : all) EXPECT_EQ(rt->acquire(read(each))[0], 'b');
  const std::string_view contents(static_cast<const char*>(held.data()), held.size());
  EXPECT_EQ(contents.find_first_not_of('h'), std::string_view::npos);
}

TEST_F(Allocation, EmptiesBothCachesWithoutWaitingOrEvicting) {
  const auto x = rt->make<char>(8 * mib);
  fill(x, 'a');
  rt->evict(x, gpu).wait();
  ASSERT_EQ(machine.allocated, 8 * mib);
  allocating(6 * mib, allocation_kind::device, 0s)();
  EXPECT_EQ(machine.allocated, 6 * mib);
  allocating(7 * mib, allocation_kind::shared, 0s)();
  EXPECT_EQ(machine.allocated, 0);
}

TEST_F(Allocation, WhatCanNeverFitFailsAtOnceWithTheSizes) {
  const allocation held = rt->allocate(5 * mib, gpu, allocation_kind::shared);
  const auto x = rt->make<char>(mib);
  fill(x, 'a', &open);
  for (const allocation_kind kind : {allocation_kind::device, allocation_kind::shared}) {
    EXPECT_THAT(allocating(4 * mib, kind), ThrowsMessage<out_of_memory>(AllOf(
                                               HasSubstr("allocation_test.cpp"),
                                               HasSubstr("needs 4 MiB (4194304 bytes) on sim:1"),
                                               HasSubstr("hold 5 MiB (5242880 bytes) of 8 MiB"))));
    EXPECT_THROW(allocating(SIZE_MAX, kind)(), out_of_memory);
  }
  EXPECT_THROW(allocating(SIZE_MAX, allocation_kind::host)(), out_of_memory);
  EXPECT_EQ(rt->allocate(16 * mib, gpu, allocation_kind::host).size(), 16 * mib);
  open = true;
  rt->wait();
  EXPECT_EQ(rt->usage(gpu).evictions, 0);
}

TEST_F(Allocation, ATaskFailsBesideOneAndGetsItsMemoryOnceItIsFreed) {
  allocation held = rt->allocate(6 * mib, gpu);
  const auto x = rt->make<char>(4 * mib);
  EXPECT_THAT(
      [&] { fill(x, 'a').wait(); },
      ThrowsMessage<out_of_memory>(HasSubstr("allocations hold 6 MiB (6291456 bytes) of 8 MiB")));
  held.reset();
  fill(x, 'b').wait();
  EXPECT_LE(machine.allocated, 8 * mib);
  EXPECT_EQ(rt->acquire(read(x))[0], 'b');
}

TEST_F(Allocation, ATaskThatTheDriverRefusesGetsTheCachedMemory) {
  start({});
  machine.allocatable = 8 * mib;
  rt->allocate(6 * mib, gpu).reset();
  const auto x = rt->make<char>(4 * mib);
  fill(x, 'a').wait();
  EXPECT_EQ(rt->allocate(6 * mib, gpu).size(), 6 * mib);
  EXPECT_EQ(rt->acquire(read(x))[0], 'a');
}

TEST_F(Allocation, ATimedWaitForRunningWorkGivesUpAndKeepsNothing) {
  const auto x = rt->make<char>(6 * mib);
  std::atomic<bool> launched{false};
  sim::with_body(rt->task(write(x)), [&](sim::context& device, auto) {
    device.enqueue([] {}, &open);
    launched = true;
  }).submit();
  until_set(launched);
  EXPECT_THROW(allocating(4 * mib, allocation_kind::device, 1ms)(), out_of_memory);
  open = true;
  rt->trim(gpu).wait();
  EXPECT_EQ(rt->usage(gpu).allocated, 0);
  fill(x, 'a').wait();
}

TEST_F(Allocation, GetsItsRoomBeforeTheTasksThatAreQueued) {
  const std::array all{rt->make<char>(3 * mib), rt->make<char>(3 * mib), rt->make<char>(3 * mib)};
  for (std::size_t round = 0; round < 20; ++round) {
    for (std::size_t i = 0; i < 6; ++i) fill(all.at(i % 3), static_cast<char>(round));
    const allocation held = rt->allocate((4 * mib) + (round * 256), gpu);
    rt->wait();
  }
  for (const data<char>& each : all) EXPECT_EQ(rt->acquire(read(each))[0], 19);
}

TEST_F(Allocation, ABodyOnTheDeviceMayMakeOneThatHasToEvict) {
  const auto x = rt->make<char>(6 * mib);
  fill(x, 'a').wait();
  sim::with_body(rt->task(), [&](sim::context&) { allocating(4 * mib)(); }).submit().wait();
  EXPECT_EQ(rt->usage(gpu).evictions, 1);
  EXPECT_EQ(rt->acquire(read(x))[0], 'a');
}

TEST_F(Allocation, TakesTheFreeRangesOfAnArenaThatCannotGo) {
  const auto small = rt->make<char>(1024);
  rt->anchor(small, gpu);
  fill(small, 'a').wait();
  ASSERT_GT(machine.allocated, 4 * mib);
  EXPECT_EQ(rt->allocate(7 * mib, gpu).size(), 7 * mib);
}

TEST_F(Allocation, LargeBlocksStayCachedUntilATrimOrTooManyMisses) {
  start({});
  rt->allocate(mib, gpu).reset();
  EXPECT_TRUE(rt->allocate(100 * mib, gpu).reset());
  EXPECT_EQ(machine.allocated, 101 * mib);
  rt->trim_cache(gpu);
  EXPECT_EQ(machine.allocated, mib);
  for (std::size_t size = 100; size < 116; ++size) {
    rt->allocate(size * mib, gpu).reset();
    EXPECT_LE(machine.allocated, (256 + size) * mib);
  }
}

TEST_F(Allocation, ThreadsThatFitTogetherAreNeverRefusedForEachOthersFreedBlocks) {
  std::array<std::jthread, 3> threads;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads.at(i) = std::jthread([this, i] {
      for (std::size_t round = 0; round < 300; ++round)
        ASSERT_NO_THROW(allocating((2 * mib) + (((3 * round) + i) * 256))());
    });
  }
}

TEST_F(Allocation, OutlivesItsRuntime) {
  allocation held = rt->allocate(mib, gpu);
  rt->allocate(2 * mib, gpu).reset();
  rt.reset();
  EXPECT_EQ(machine.allocated, mib);
  std::memset(held.data(), 1, held.size());
  held = {};
  EXPECT_EQ(machine.allocated, 0);
}

TEST_F(Allocation, AForkedChildGetsNoneAndFreesNone) {
  start({});
  allocation held = rt->allocate(100 * mib, gpu, allocation_kind::host);
  const pid_t child = fork();
  if (child == 0) {
    try {
      allocating(1)();
    } catch (const usage_error&) {
      _exit(held.reset() ? 1 : 0);
    }
    _exit(2);
  }
  int outcome = -1;
  waitpid(child, &outcome, 0);
  EXPECT_EQ(outcome, 0);
}

TEST_F(Allocation, BadArgumentsAndALostDeviceAreRefused) {
  std::array<int, 6> values{};
  EXPECT_THAT([&] { static_cast<void>(rt->allocate(1, rt->cpu())); },
              ThrowsMessage<usage_error>(HasSubstr("was given cpu")));
  EXPECT_THROW(rt->trim_cache(rt->cpu()), usage_error);
  EXPECT_THROW(rt->copy(values.data(), values.data() + 1, 4, rt->cpu()), usage_error);
  const matrix_view<int> wide(values.data(), 2, 3);
  EXPECT_THROW(rt->copy(wide, matrix_view(values.data(), 3, 2), gpu), usage_error);
  EXPECT_THROW(rt->copy(wide, matrix_view(values.data(), 2, 3, 1), gpu), usage_error);
  const event fault =
      sim::with_body(rt->task(), [](sim::context& device) { device.enqueue_fault(); }).submit();
  EXPECT_THROW(fault.wait(), device_error);
  EXPECT_THROW(allocating(1)(), device_error);
  until([&] { return rt->has_report(); });
  EXPECT_THAT(rt->take_reports(), HasSubstr("was lost"));
}

} // namespace
} // namespace quiesce::testing
