// Device tasks that fail, and devices that do.
#include "support/checks.hpp"
#include "support/random_parts.hpp"
#include "support/simulated_device.hpp"

namespace quiesce::testing {
namespace {

constexpr auto raise_first = [](auto x) { ++x.data()[0]; };

TEST(DeviceFault, EnqueuedSuccessorsInheritAFailureAtCompletion) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "sim:0"}};
  const data<int> x = make_value(rt, 0);
  std::atomic<bool> open = false;
  std::atomic<bool> enqueued = false;
  const event failing = sim::with_body(rt.task(update(x)), [&](sim::context& c, auto) {
                          c.enqueue(nothing, &open);
                          c.services().on_completion(throw_planted);
                        }).submit();
  const event successor = sim::with_body(rt.task(update(x)), [&](sim::context& c, auto) {
                            c.services().on_completion([] { throw std::logic_error("a symptom"); });
                            enqueued = true;
                          }).submit();
  const event on_host = rt.task(read(x)).run([](auto) { ADD_FAILURE(); });
  until_set(enqueued);
  open = true;
  EXPECT_THROW(on_host.wait(), planted_error);
  EXPECT_EQ(failing.status(), status::failed);
  EXPECT_EQ(successor.status(), status::cancelled);
  EXPECT_THROW(successor.wait(), planted_error);
}

TEST(DeviceFault, ABodyThatThrowsEndsOnlyAfterWhatItEnqueued) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "sim:0"}};
  std::atomic<bool> open = false;
  const event failing = sim::with_body(rt.task(), [&](sim::context& c) {
                          c.enqueue(nothing, &open);
                          throw planted_error("after enqueuing");
                        }).submit();
  machine.until_stuck();
  EXPECT_TRUE(stays_pending(failing));
  open = true;
  EXPECT_THROW(failing.wait(), planted_error);
}

TEST(DeviceFault, ALostDeviceEndsEveryAffectedWaitWhileTheCpuGoesOn) {
  const sim::machine machine;
  checked_runtime rt{{.devices = "sim:0"}};
  const data<int> only_there = make_value(rt, 1);
  const data<int> also_here = make_value(rt, 5);
  sim::with_kernel(rt.task(update(only_there)), raise_first).submit().wait();
  const event breaking = sim::with_body(rt.task(read(also_here)), [](sim::context& c, auto) {
                           c.enqueue_fault();
                         }).submit();
  EXPECT_THAT([&] { breaking.wait(); }, ThrowsMessage<device_error>(HasSubstr("illegal address")));
  EXPECT_THROW(value_of(rt, only_there), device_error);
  EXPECT_THROW(sim::with_kernel(rt.task(), nothing).submit().wait(), device_error);
  sim::with_kernel(rt.task(update(also_here)).cpu(raise_first), raise_first).submit();
  EXPECT_EQ(value_of(rt, also_here), 6);
  rt.task(write(only_there)).run([](std::span<int> v) { v[0] = 9; });
  EXPECT_EQ(value_of(rt, only_there), 9);
  EXPECT_THAT(rt.take_reports(), HasSubstr("sim:0 was lost"));
}

/// Returns whether the fault was reached. Every result is either right or a `device_error`.
bool run_with_fault(std::uint64_t call, bool sticky) {
  sim::machine machine;
  machine.failing_call = call;
  machine.sticky = sticky;
  report_log log;
  {
    runtime rt{log.reporting_here({.threads = 2, .devices = "sim:0,sim:1", .device_memory = 12})};
    std::vector<int> memory{0};
    loan<int> total = rt.borrow(std::span{memory});
    std::vector<event> events;
    std::vector<data<int>> parts;
    for (std::size_t i = 0; i < 6; ++i) {
      parts.push_back(make_value(rt, 1));
      const device& place = rt.devices()[1 + (i / 4)];
      events.push_back(
          sim::with_body(rt.task(update(parts.back())).on(place), [](sim::context& c,
                                                                     device_span<int> v) {
            c.services().scratch(4);
            c.enqueue([v] { raise_first(v); });
          }).submit());
      const auto add = [](auto in, auto out) { out.data()[0] += in.data()[0]; };
      events.push_back(
          sim::with_kernel(rt.task(read(parts.back()), update(total)).cpu(add), add).submit());
    }
    const auto right_or_error = [&](auto&& check) {
      try {
        check();
      } catch (const device_error& error) {
        EXPECT_THAT(error.what(), HasSubstr("injected fault")) << call;
      }
    };
    for (const event& each : events) right_or_error([&] { each.wait(); });
    for (const auto& part : parts)
      right_or_error([&] { EXPECT_EQ(value_of(rt, part), 2) << call; });
    right_or_error([&] {
      total.release();
      EXPECT_EQ(memory[0], 12) << call;
    });
  }
  EXPECT_EQ(machine.allocated, 0) << call;
  EXPECT_THAT(log.take_reports(), Not(HasSubstr("nobody waited"))) << call;
  return machine.calls >= call;
}

TEST(DeviceFault, EachBackEndCallFailsInTurn) {
  for (const bool sticky : {false, true}) {
    std::uint64_t call = 1;
    while (run_with_fault(call, sticky)) ++call;
    EXPECT_GT(call, 60);
  }
}

TEST(DeviceFault, RandomProgramsOnPartsAreRightOrEndWithTheFault) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    sim::machine machine;
    machine.seed = seed;
    machine.failing_call = 1 + (2 * seed);
    machine.sticky = seed % 2 == 0;
    const block_program shape{.tasks = 30, .largest = 6, .lends_to_devices = seed % 3 == 0};
    report_log log;
    {
      runtime rt{log.reporting_here(
          {.threads = 2, .devices = "cpu,sim:0,sim:1", .device_memory = 2 * shape.task_bytes()})};
      EXPECT_THAT(run_random_parts(rt, seed, shape, submit_block_with_simulated_body),
                  ::testing::AnyOf("", HasSubstr("injected fault")));
    }
    EXPECT_EQ(machine.allocated, 0) << seed;
    EXPECT_THAT(log.take_reports(), Not(HasSubstr("deadlock"))) << seed;
  }
}

} // namespace
} // namespace quiesce::testing
