// QUIESCE_SCHEDULE: one legal order for each seed, hostile by preference, and never a new hang.
#include "support/checks.hpp"
#include "support/random_graph.hpp"
#include "support/simulated_device.hpp"

#include <latch>
#include <random>
#include <set>

namespace quiesce::testing {
namespace {

using ::testing::ElementsAre;

/// The order in which one fixed program's tasks start. It has children, waits in tasks, and a
/// device.
std::vector<int> order_under(std::uint64_t seed) {
  const sim::machine machine;
  std::vector<int> order;
  checked_runtime rt{{.threads = 4, .devices = "cpu,sim:0", .schedule = seed}};
  std::vector<data<int>> all(6);
  for (data<int>& each : all) each = make_value(rt, 0);
  std::mt19937 random(5);
  for (int i = 0; i < 60; ++i) {
    const auto note = [&order, i](auto&&...) { order.push_back(i); };
    auto task = rt.task(read(all[random() % 3]), update(all[random() % all.size()]));
    switch (random() % 8) {
    case 0: sim::with_body(task, note).submit(); break;
    case 1: task.run([&rt, note](auto...) { rt.task().run(note); }); break;
    case 2: task.run([&rt, note](auto...) { rt.task().run(note).wait(); }); break;
    case 3: task.run(note).wait(); break;
    default: task.run(note);
    }
  }
  rt.wait();
  return order;
}

TEST(Schedule, TheSameSeedGivesTheSameOrderAndOthersGiveOthers) {
  std::set<std::vector<int>> orders;
  for (std::uint64_t seed = 0; seed <= 10; ++seed) {
    const std::vector<int> first = order_under(seed);
    ASSERT_EQ(first.size(), 60);
    for (int again = 0; again < 5; ++again) ASSERT_EQ(order_under(seed), first) << seed;
    orders.insert(first);
  }
  EXPECT_GE(orders.size(), 8);
}

TEST(Schedule, SeedZeroKeepsTheOrderOfSubmissionAndSeedOneReversesIt) {
  const auto order_of_four = [](std::uint64_t seed) {
    std::vector<int> order;
    checked_runtime rt{{.schedule = seed}};
    for (int i = 0; i < 4; ++i) rt.task().run([&order, i] { order.push_back(i); });
    rt.wait();
    return order;
  };
  EXPECT_THAT(order_of_four(0), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(order_of_four(1), ElementsAre(3, 2, 1, 0));
}

TEST(Schedule, UnderSeedZeroAWaitLetsAllReadyWorkRun) {
  checked_runtime rt{{.schedule = 0}};
  bool child_ran = false;
  const event parent = rt.task().run([&] { rt.task().run([&] { child_ran = true; }); });
  const event later = rt.task().run(nothing);
  parent.wait();
  EXPECT_TRUE(child_ran);
  EXPECT_EQ(later.status(), status::done);
}

TEST(Schedule, WorkStartsOnlyWhenAWaitNeedsIt) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    checked_runtime rt{{.schedule = seed}};
    const event before = rt.task().run(nothing);
    const data<int> x = make_value(rt, 4);
    const event after = rt.task().run(nothing);
    EXPECT_EQ(value_of(rt, x), 4);
    EXPECT_EQ(before.status(), status::pending);
    EXPECT_EQ(after.status(), status::pending);
  }
}

TEST(Schedule, RandomGraphsStillMatchASequentialRun) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const sim::machine machine;
    checked_runtime rt{{.devices = "cpu,sim:0,sim:1", .device_memory = 2000, .schedule = seed}};
    ASSERT_EQ(run_random_graph(rt, seed, {.failures = true}, submit_with_simulated_body), "");
  }
}

TEST(Schedule, TasksAndThreadsThatBlockOnOneAnotherFinish) {
  for (const std::uint64_t seed : {0U, 2U}) {
    checked_runtime rt{{.threads = 3, .schedule = seed}};
    for (int round = 0; round < 20; ++round) {
      std::latch tasks_and_main(4);
      for (int i = 0; i < 3; ++i) rt.task().run([&] { tasks_and_main.arrive_and_wait(); });
      tasks_and_main.arrive_and_wait();
      rt.wait();
    }
    EXPECT_EQ(rt.usage(rt.devices()[0]).tasks, 60);
    EXPECT_THAT(rt.take_reports(), HasSubstr("out of turn"));
  }
}

TEST(Schedule, ConsumersThatTakeEveryCoreDoNotKeepTheProducerOut) {
  checked_runtime rt{{.threads = 1, .schedule = 1}};
  std::latch produced(1);
  rt.task().run([&] { produced.count_down(); });
  rt.task().run([&] { produced.wait(); });
  rt.wait();
  EXPECT_THAT(rt.take_reports(), HasSubstr("out of turn"));
}

TEST(Schedule, IsHostileAgainAfterWaitsOutsideTheRuntime) {
  checked_runtime rt{{.schedule = 1}};
  for (int i = 0; i < 6; ++i) {
    std::latch ran(1);
    const event task = rt.task().run([&] { ran.count_down(); });
    ran.wait();
    task.wait();
  }
  EXPECT_THAT(rt.take_reports(), HasSubstr("out of turn"));
  for (int i = 0; i < 8; ++i) rt.task().run(nothing).wait();
  std::vector<int> order;
  // These times are longer than its patience was, and far shorter than it should be again.
  for (int i = 0; i < 3; ++i) {
    rt.task().run([&order, i] {
      take_time(20ms);
      order.push_back(i);
    });
    take_time(20ms);
  }
  rt.wait();
  EXPECT_THAT(order, ElementsAre(2, 1, 0));
}

TEST(Schedule, PromisesAndPollingTasksFinish) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    checked_runtime rt{{.threads = 1, .schedule = seed}};
    promise gate(rt);
    rt.task().run([&] { gate.complete(); });
    rt.task().run([&] { gate.event().wait(); }).wait();

    bool flag = false;
    rt.task().run([&] { flag = true; });
    group pollers(rt);
    std::function<void()> poll = [&] {
      if (!flag) rt.task().run(std::ref(poll));
    };
    rt.task().in(pollers).run(std::ref(poll));
    pollers.wait();
    EXPECT_TRUE(flag);
  }
}

TEST(Schedule, DeadlocksAreStillProven) {
  checked_runtime rt{{.schedule = 3}};
  const data<int> x = make_value(rt, 0);
  const auto view = rt.acquire(read(x));
  EXPECT_THROW(rt.task(update(x)).run(nothing).wait(), deadlock_error);
}

} // namespace
} // namespace quiesce::testing
