// The program's own streams and device memory, and hints about where data should be.
#include "engine/graph/datum.hpp"
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

namespace quiesce::testing {
namespace {

constexpr auto times_ten = [](auto v) { v.data()[0] *= 10; };

class Lending : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  sim::machine machine;
  sim::stream stream;
  std::atomic<bool> open{false};
  std::optional<checked_runtime> rt{options{.devices = "cpu,sim:0,sim:1", .device_memory = 4000}};
  device gpu = rt->devices()[1];
};

TEST_F(Lending, BorrowedDeviceMemoryIsUsedInPlaceAndHoldsTheResult) {
  std::vector<int> memory(5000, 1);
  auto lent = rt->borrow(device_span(memory.data(), memory.size()), gpu);
  sim::with_kernel(rt->task(update(lent)),
                   [&memory](device_span<int> v) {
                     EXPECT_EQ(v.data(), memory.data());
                     v.data()[0] = 2;
                   })
      .submit()
      .wait();
  rt->trim(gpu).wait();
  EXPECT_EQ(rt->usage(gpu).bytes_in + rt->usage(gpu).bytes_out + rt->usage(gpu).peak_memory, 0);
  rt->task(update(lent)).run(times_ten);
  sim::with_kernel(rt->task(update(lent.part(0, 2))).on(rt->devices()[2]), times_ten).submit();
  EXPECT_THROW(static_cast<void>(rt->borrow(device_span(memory.data() + 7, 1), gpu)), usage_error);
  lent.release();
  EXPECT_EQ(memory[0], 200);
}

TEST_F(Lending, AnInterruptedViewOnTheDeviceLeavesTheOrderAsItWas) {
  for (const bool reads : {true, false}) {
    const data<int> x = make_value(*rt, 1);
    promise gate(*rt);
    const event earlier = cuda::record(*rt, gpu, stream.handle());
    const std::array after{gate.event(), earlier};
    reads ? sim::with_kernel(rt->task(read(x)).after(after).on(gpu), nothing).submit()
          : sim::with_kernel(rt->task(update(x)).after(after).on(gpu), nothing).submit();
    const auto view = [&] {
      static_cast<void>(cuda::acquire(*rt, update(x), gpu, stream.handle()));
    };
    {
      const interruption always(throw_planted);
      EXPECT_THROW(view(), planted_error);
    }
    const event next = sim::with_kernel(rt->task(update(x)).on(gpu).always(), times_ten).submit();
    gate.complete();
    next.wait();
    view();
    EXPECT_EQ(value_of(*rt, x), 10);
  }
}

TEST_F(Lending, ALoanOfDeviceMemoryMayOutliveTheRuntime) {
  std::vector<int> memory{1, 2};
  auto left_there = rt->borrow(device_span(memory.data(), 1), gpu);
  auto left_on_host = rt->borrow(device_span(memory.data() + 1, 1), gpu);
  sim::with_kernel(rt->task(update(left_there)), times_ten).submit();
  rt->task(update(left_on_host)).run(times_ten);
  rt.reset();
  left_there.release();
  left_on_host.release();
  EXPECT_THAT(memory, ::testing::ElementsAre(10, 20));
}

TEST_F(Lending, TasksFollowTheProgramsStream) {
  std::vector<int> memory{0};
  auto lent = rt->borrow(device_span(memory.data(), 1), gpu);
  stream.enqueue([&memory] { memory[0] = 4; }, &open);
  const event filled = cuda::record(*rt, gpu, stream.handle());
  std::atomic<bool> enqueued{false};
  sim::with_body(rt->task(update(lent)).after(filled).on(gpu), [&](sim::context& c,
                                                                   device_span<int> v) {
    c.enqueue([v] { times_ten(v); });
    enqueued = true;
  }).submit();
  until_set(enqueued);
  EXPECT_EQ(filled.status(), status::pending);
  open = true;
  EXPECT_EQ(value_of(*rt, lent), 40);
}

TEST_F(Lending, AViewForAStreamBlocksOnlyUntilItsProducersAreEnqueued) {
  const data<int> x = make_value(*rt, 1);
  const event producer = sim::with_kernel(rt->task(update(x)).on(gpu), times_ten, &open).submit();
  std::atomic<bool> finish{false};
  {
    const auto view = cuda::acquire(*rt, update(x), gpu, stream.handle());
    EXPECT_EQ(producer.status(), status::pending);
    stream.enqueue([first = view.data()] { *first += 2; }, &finish);
  }
  const event consumer = sim::with_kernel(rt->task(update(x)).on(gpu), times_ten).submit();
  open = true;
  producer.wait();
  machine.until_stuck();
  EXPECT_TRUE(stays_pending(consumer));
  finish = true;
  EXPECT_EQ(value_of(*rt, x), 120);
}

TEST_F(Lending, AViewOnADeviceTakesPartInDeadlocksAndErrors) {
  const data<int> x = rt->make<int>(2);
  rt->task(write(x)).run([](std::span<int> v) { v[0] = v[1] = 1; });
  {
    const auto view = cuda::acquire(*rt, read(x.part(0, 1)), gpu, stream.handle());
    EXPECT_THAT([&] { return cuda::acquire(*rt, update(x), gpu, stream.handle()); },
                ThrowsMessage<deadlock_error>(HasSubstr("held by the device view")));
  }
  EXPECT_THROW(
      static_cast<void>(cuda::acquire(*rt, write(rt->make<int>(2000)), gpu, stream.handle())),
      out_of_memory);
  EXPECT_THROW(static_cast<void>(cuda::acquire(*rt, read(x), rt->devices()[0], stream.handle())),
               usage_error);
  rt->task(update(x)).run(throw_planted);
  EXPECT_THROW(static_cast<void>(cuda::acquire(*rt, read(x), gpu, stream.handle())), planted_error);
}

TEST_F(Lending, TheEndOfAViewAfterItsDeviceWasLostPoisonsTheData) {
  const data<int> x = make_value(*rt, 1);
  {
    const auto view = cuda::acquire(*rt, update(x), gpu, stream.handle());
    stream.synchronize();
    const auto fault = [](sim::context& c) { c.enqueue_fault(); };
    EXPECT_THROW(sim::with_body(rt->task().on(gpu), fault).submit().wait(), device_error);
  }
  EXPECT_THROW(value_of(*rt, x), device_error);
  until([&] { return rt->has_report(); });
  EXPECT_THAT(rt->take_reports(), HasSubstr("was lost"));
}

TEST_F(Lending, PrefetchMovesDataEarlyAndNeverFails) {
  const data<int> x = make_value(*rt, 1);
  rt->prefetch(x, gpu).wait();
  EXPECT_EQ(rt->usage(gpu).bytes_in, sizeof(int));
  sim::with_kernel(rt->task(update(x)).on(gpu), times_ten).submit();
  rt->prefetch(x, rt->devices()[0]).wait();
  EXPECT_EQ(rt->usage(gpu).bytes_in, sizeof(int));
  EXPECT_EQ(rt->usage(gpu).bytes_out, sizeof(int));
  EXPECT_EQ(rt->usage(gpu).tasks, 1);

  const auto large = rt->make<int>(2000);
  rt->prefetch(large, gpu);
  const auto held = rt->acquire(write(large));
  rt->prefetch(large, gpu);
  rt->wait();
}

TEST_F(Lending, EvictFreesMemoryAfterTheLastUseSoFar) {
  for (int i = 0; i < 5; ++i) {
    const auto x = rt->make<int>(100);
    rt->task(write(x)).run([i](std::span<int> v) { v[0] = i; });
    promise gate(*rt);
    sim::with_kernel(rt->task(read(x)).after(gate.event()).on(gpu), nothing).submit();
    rt->evict(x, gpu).wait();
    gate.complete();
    sim::with_kernel(rt->task(update(x)).on(gpu), times_ten).submit();
    rt->evict(x, gpu).wait();
    EXPECT_EQ(rt->usage(gpu).bytes_out, (i + 1) * 400);
    sim::with_kernel(rt->task(read(x)).on(gpu), nothing).submit().wait();
    EXPECT_EQ(value_of(*rt, x), 10 * i);
  }
  EXPECT_GE(rt->usage(gpu).bytes_in, 2 * 5 * 400);
}

TEST_F(Lending, AnAnchoredCopyKeepsItsAddressUnderPressure) {
  const auto x = rt->make<int>(400);
  rt->anchor(x, gpu);
  const auto address = [&](const auto& access) {
    const int* found = nullptr;
    sim::with_kernel(rt->task(access).on(gpu), [&](auto v) { found = v.data(); }).submit().wait();
    return found;
  };
  const int* const first = address(write(x));
  std::vector<data<int>> others;
  for (int i = 0; i < 4; ++i) address(write(others.emplace_back(rt->make<int>(400))));
  rt->evict(x, gpu).wait();
  rt->trim(gpu).wait();
  const std::uint64_t copied_in = rt->usage(gpu).bytes_in;
  EXPECT_EQ(address(read(x)), first);
  EXPECT_EQ(rt->usage(gpu).bytes_in, copied_in);
  EXPECT_THROW(address(write(rt->make<int>(800))), out_of_memory);
  EXPECT_THROW(rt->anchor(others[0].part(0, 2), gpu), usage_error);
}

TEST_F(Lending, TrimGivesAllMemoryBackAndLosesNothing) {
  rt->trim(gpu).wait();
  const data<int> x = make_value(*rt, 1);
  sim::with_kernel(rt->task(update(x)).on(gpu), times_ten).submit().wait();
  EXPECT_GT(machine.allocated, 0);
  rt->trim(gpu).wait();
  EXPECT_EQ(machine.allocated, 0);
  sim::with_kernel(rt->task(update(x)).on(gpu), times_ten).submit();
  EXPECT_EQ(value_of(*rt, x), 100);
}

TEST_F(Lending, TheRuntimesEndSendsALoanHomeFromBehindAHint) {
  std::vector<int> memory{1};
  auto lent = rt->borrow(device_span(memory.data(), 1), gpu);
  rt->task(update(lent)).run(times_ten).wait();
  machine.link_held = true;
  rt->prefetch(lent, rt->devices()[2]);
  const std::jthread slow_link([this, &ending = *rt] {
    until_waiting(ending, "the destructor of the runtime");
    machine.link_held = false;
  });
  rt.reset();
  lent.release();
  EXPECT_EQ(memory[0], 10);
}

TEST_F(Lending, TheRuntimesEndDoesNotWaitForAViewOfALoan) {
  std::vector<int> memory{1};
  const auto lent = rt->borrow(device_span(memory.data(), 1), gpu);
  const auto view = rt->acquire(read(lent));
  rt.reset();
  EXPECT_EQ(view[0], 1);
}

TEST_F(Lending, APrefetchDoesNotWaitForMemoryThatAViewHolds) {
  const auto x = rt->make<int>(700);
  rt->task(write(x)).run(nothing);
  const auto view = cuda::acquire(*rt, write(rt->make<int>(700)), gpu, stream.handle());
  rt->prefetch(x, gpu);
  EXPECT_TRUE(rt->task(update(x)).run(nothing).wait_for(100s));
}

TEST_F(Lending, APrefetchIgnoresTheReductionOfARefusedTask) {
  const auto x = rt->make<int>(1);
  EXPECT_THROW(rt->task(reduce(x), read(rt->make<int>(1))).run(nothing), usage_error);
  EXPECT_NO_THROW(rt->prefetch(x, gpu));
}

TEST_F(Lending, AViewForAWrongStreamIsRefusedAndChangesNothing) {
  const data<int> x = make_value(*rt, 1);
  EXPECT_THROW(static_cast<void>(cuda::acquire(*rt, write(x), gpu, nullptr)), usage_error);
  EXPECT_EQ(value_of(*rt, x), 1);
}

TEST_F(Lending, AViewOfAPartLetsTasksReadTheWhole) {
  const auto x = rt->make<int>(4);
  rt->task(write(x)).run(nothing);
  const auto view = cuda::acquire(*rt, read(x.part(0, 1)), gpu, stream.handle());
  EXPECT_TRUE(sim::with_kernel(rt->task(read(x)).on(gpu), nothing).submit().wait_for(100s));
}

TEST_F(Lending, DeviceMemoryCannotBeBorrowedOnTheCpu) {
  int value = 0;
  EXPECT_THAT([&] { return rt->borrow(device_span(&value, 1), rt->devices()[0]); },
              ThrowsMessage<usage_error>(HasSubstr("names the CPU")));
}

TEST_F(Lending, ALoanThatHasEndedLeavesNoRecordOnItsDevice) {
  std::vector<int> memory{1, 2};
  auto released = rt->borrow(device_span(memory.data(), 1), gpu);
  sim::with_kernel(rt->task(update(released)).on(gpu), times_ten).submit();
  released.release();
  EXPECT_FALSE(detail::internals::state<data<int>>(released)->on_devices);

  auto deferred = rt->borrow(device_span(memory.data() + 1, 1), gpu);
  data<int> x = deferred;
  rt->task(update(x)).run([owned = std::move(deferred)](std::span<int> v) { times_ten(v); });
  rt->wait();
  until([&x] { return !detail::internals::state(x)->on_devices; });
  EXPECT_THAT(memory, ::testing::ElementsAre(10, 20));
}

TEST_F(Lending, APoisonedPartDoesNotKeepTheOthersFromGoingHome) {
  std::vector<int> memory{1, 2};
  auto lent = rt->borrow(device_span(memory.data(), 2), gpu);
  rt->task(update(lent.part(0, 1))).run(throw_planted);
  rt->task(update(lent.part(1, 1))).run(times_ten);
  EXPECT_THROW(lent.release(), planted_error);
  EXPECT_EQ(memory[1], 20);
}

} // namespace
} // namespace quiesce::testing
