// Waits that something outside the runtime can end.
#include "support/checks.hpp"

namespace quiesce::testing {
namespace {

TEST(Interruption, EndsEachKindOfWaitAndTheTasksGoOn) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  promise gate(rt);
  group members(rt);
  const event task =
      rt.task(update(x)).after(gate.event()).in(members).run([](std::span<int> v) { ++v[0]; });
  {
    const interruption always(throw_planted);
    EXPECT_THROW(task.wait(), planted_error);
    EXPECT_THROW(task.wait_for(100s), planted_error);
    EXPECT_THROW(members.wait(), planted_error);
    EXPECT_THROW(rt.wait(), planted_error);
    EXPECT_THROW(static_cast<void>(rt.acquire(write(x))), planted_error);
  }
  rt.task(update(x)).run([](std::span<int> v) { v[0] *= 10; });
  gate.complete();
  EXPECT_EQ(value_of(rt, x), 20);
}

TEST(Interruption, AViewThatIsGrantedDuringTheCheckIsLetGo) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  promise gate(rt);
  const event task = rt.task(update(x)).after(gate.event()).run([](std::span<int> v) { ++v[0]; });
  {
    const interruption late([&] {
      gate.complete();
      until([&] { return task.status() == status::done; });
      throw planted_error("planted");
    });
    EXPECT_THROW(static_cast<void>(rt.acquire(update(x))), planted_error);
  }
  rt.task(update(x)).run([](std::span<int> v) { v[0] *= 10; });
  EXPECT_EQ(value_of(rt, x), 20);
}

TEST(Interruption, OnlyTheInnermostIsAskedAndAWaitOutlastsItsChecks) {
  checked_runtime rt;
  promise gate(rt);
  int checks = 0;
  const interruption outer(throw_planted);
  {
    const interruption inner([&] {
      if (++checks == 2) gate.complete();
    });
    gate.event().wait();
  }
  EXPECT_EQ(checks, 2);
  promise never(rt);
  EXPECT_THROW(never.event().wait(), planted_error);
  never.complete();
}

TEST(Interruption, ADeadlockIsStillProven) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  const interruption never([] {});
  const auto view = rt.acquire(update(x));
  EXPECT_THROW(rt.task(read(x)).run(nothing).wait(), deadlock_error);
}

TEST(Interruption, TheWaiterRunsNoTaskAndADestructorWaitsOn) {
  // A wait that is reported has lasted for more than two periods of the check.
  checked_runtime rt{{.threads = 1, .stall = 0.12}};
  const std::thread::id waiter = std::this_thread::get_id();
  std::thread::id runner = waiter;
  std::atomic<bool> interrupted = false;
  const interruption always(throw_planted);
  {
    group members(rt);
    const event slow = rt.task().in(members).run([&] {
      runner = std::this_thread::get_id();
      if (runner != waiter) until_set(interrupted);
    });
    EXPECT_THROW(slow.wait(), planted_error);
    interrupted = true;
    until([&] { return slow.status() == status::done; });
    EXPECT_NE(runner, waiter);
    rt.task().in(members).run([&] {
      rt.until_reported("destructor of the group");
      runner = {};
    });
  }
  EXPECT_EQ(runner, std::thread::id());
  EXPECT_THAT(rt.take_reports(), HasSubstr("stall"));
}

} // namespace
} // namespace quiesce::testing
