// A proven cycle is explained and broken; nothing short of proof interrupts a program.
#include "support/checks.hpp"

#include <barrier>

namespace quiesce::testing {
namespace {

template <class... Parts> auto deadlocks(const Parts&... parts) {
  return ThrowsMessage<deadlock_error>(AllOf(HasSubstr("deadlock"), HasSubstr(parts)...));
}
constexpr auto add_one = [](std::span<int> v) { ++v[0]; };

/// A stall is reported only after a search for a cycle, so the report shows that there was one.
constexpr double short_stall = 0.02;

void expect_only_stalls(checked_runtime& rt) {
  rt.wait();
  EXPECT_THAT(rt.take_reports(), AllOf(HasSubstr("stall:"), Not(HasSubstr("deadlock:"))));
}

TEST(Deadlock, WaitingForATaskThatNeedsAHeldViewNamesEveryLine) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  x.name("field");
  {
    const int line = __LINE__;
    const auto view = rt.acquire(read(x));
    const event task = rt.task(update(x)).name("step").run(add_one);
    const auto wait = [&] { task.wait(); };
    EXPECT_THAT(wait, deadlocks(line_text(line + 1), line_text(line + 2), line_text(line + 3),
                                "\"step\"", "\"field\"", "the main thread"));
    EXPECT_THAT([&] { rt.wait(); }, deadlocks("runtime::wait"));
    EXPECT_THAT([&] { value_of(rt, x); }, deadlocks("runtime::acquire"));
    EXPECT_EQ(task.status(), status::pending);
  }
  EXPECT_EQ(value_of(rt, x), 2);
}

TEST(Deadlock, OfTwoThreadsWithCrossedViewsOneThrowsAndOneProceeds) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  const data<int> y = make_value(rt, 2);
  std::barrier both_hold(2);
  std::atomic<int> thrown = 0;
  std::atomic<int> proceeded = 0;
  const auto cross = [&](const data<int>& mine, const data<int>& theirs) {
    const auto held = rt.acquire(update(mine));
    both_hold.arrive_and_wait();
    try {
      const auto wanted = rt.acquire(update(theirs));
      ++proceeded;
    } catch (const deadlock_error&) {
      ++thrown;
    }
  };
  {
    const std::jthread other(cross, y, x);
    cross(x, y);
  }
  EXPECT_EQ(thrown, 1);
  EXPECT_EQ(proceeded, 1);
}

TEST(Deadlock, ATaskWaitsForItselfItsSuccessorItsChildOrEverything) {
  checked_runtime rt{{.threads = 1}};
  const data<int> x = make_value(rt, 0);
  event self;
  event successor;
  const std::vector<std::function<void()>> mistakes{
      [&] { self.wait(); }, [&] { successor.wait(); }, [&] { rt.wait(); },
      [&] { rt.task(read(x)).unnested().run(nothing).wait(); }};
  for (const auto& mistake : mistakes) {
    promise gate(rt);
    self = rt.task(update(x)).name("impatient").after(gate.event()).run([&](auto) {
      EXPECT_THAT(mistake, deadlocks("\"impatient\""));
    });
    successor = rt.task(update(x)).run(add_one);
    gate.complete();
    rt.wait();
  }
  EXPECT_EQ(value_of(rt, x), 4);
}

TEST(Deadlock, ACycleThatASubmissionClosesIsFound) {
  checked_runtime rt{{.stall = short_stall}};
  const data<int> x = make_value(rt, 0);
  {
    const auto view = rt.acquire(read(x));
    rt.task().run([&] {
      rt.until_reported("runtime::wait"); // The first searches find nothing.
      rt.task(update(x)).name("late").run(add_one);
    });
    EXPECT_THAT([&] { rt.wait(); }, deadlocks("\"late\""));
  }
  expect_only_stalls(rt);
}

TEST(Deadlock, ACycleAcrossTwoRuntimesIsFound) {
  checked_runtime first;
  checked_runtime second;
  const data<int> x = make_value(first, 0);
  const auto view = first.acquire(read(x));
  const event behind = first.task(update(x)).run(add_one);
  EXPECT_THAT([&] { second.task().after(behind).run(nothing).wait(); }, deadlocks("comes after"));
}

TEST(Deadlock, IsFoundAndToldBrieflyBehindManyTasks) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  const auto view = rt.acquire(update(x));
  for (int i = 0; i < 50000; ++i) rt.task(read(x)).run(nothing);
  event last;
  for (int i = 0; i < 50000; ++i) last = rt.task(update(x)).run(nothing);
  EXPECT_THAT([&] { last.wait(); },
              ThrowsMessage<deadlock_error>(::testing::ResultOf(
                  [](const std::string& text) { return text.size(); }, ::testing::Lt(8000))));
}

TEST(Deadlock, AViewThatAnotherThreadWillDropIsNoProof) {
  checked_runtime rt{{.stall = short_stall}};
  const data<int> x = make_value(rt, 0);
  auto view = rt.acquire(update(x));
  const std::jthread keeper([&rt, moved = std::move(view)]() mutable {
    const auto own = std::move(moved);
    rt.until_reported("event::wait", 3);
    own[0] = 5;
  });
  rt.task(update(x)).run(add_one).wait();
  EXPECT_EQ(value_of(rt, x), 6);
  expect_only_stalls(rt);
}

TEST(Deadlock, ATimedWaitIsNoProof) {
  checked_runtime rt{{.stall = short_stall}};
  const data<int> x = make_value(rt, 0);
  {
    const auto view = rt.acquire(read(x));
    const event task = rt.task(update(x)).run(add_one);
    rt.take_reports();
    until([&] {
      EXPECT_FALSE(task.wait_for(100ms));
      return rt.has_report();
    });
  }
  expect_only_stalls(rt);
}

TEST(Deadlock, InADestructorItIsPrintedAndTheTasksAreCancelled) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 3);
  const auto view = rt.acquire(read(x));
  event stuck;
  {
    group members(rt);
    stuck = rt.task(update(x)).in(members).run(add_one);
  }
  EXPECT_THAT(rt.take_reports(),
              AllOf(HasSubstr("deadlock"), HasSubstr("destructor of the group")));
  EXPECT_EQ(stuck.status(), status::cancelled);
  EXPECT_THROW(stuck.wait(), deadlock_error);
  EXPECT_EQ(view[0], 3);
}

TEST(Deadlock, AGroupInATaskThatItsMembersNeedCancelsThem) {
  checked_runtime rt{{.threads = 2}};
  const data<int> x = make_value(rt, 0);
  event child;
  rt.task(read(x))
      .run([&](auto) {
        group members(rt);
        child = rt.task(update(x)).in(members).run([](auto) { ADD_FAILURE(); });
      })
      .wait();
  EXPECT_THROW(child.wait(), deadlock_error);
  EXPECT_THAT(rt.take_reports(), HasSubstr("deadlock"));
}

TEST(Deadlock, ALoanOfATasksOwnMemoryCancelsTheChildrenThatNeedTheTask) {
  checked_runtime rt{{.threads = 2}};
  const data<int> x = make_value(rt, 0);
  event child;
  rt.task(update(x))
      .run([&](auto) {
        std::vector<int> local{1};
        {
          const loan<int> lent = rt.borrow(std::span{local});
          child = rt.task(read(x), write(lent)).unnested().run([](auto, auto) { ADD_FAILURE(); });
          rt.task(update(lent)).run([](auto) { ADD_FAILURE(); });
        }
        EXPECT_THAT(rt.take_reports(), AllOf(HasSubstr("deadlock"), HasSubstr("2 in all")));
      })
      .wait();
  EXPECT_THROW(child.wait(), deadlock_error);
}

TEST(Deadlock, ASecondCycleThroughAGroupsDestructorIsFoundToo) {
  checked_runtime rt{{.threads = 2}};
  const data<int> x = make_value(rt, 0);
  promise gate(rt);
  event parent;
  std::atomic<bool> started = false;
  parent = rt.task(read(x)).after(gate.event()).run([&](auto) {
    group members(rt);
    rt.task(update(x)).in(members).run([](auto) { ADD_FAILURE(); });
    rt.task().in(members).run([&] {
      started = true;
      until([&] { return rt.has_report(); });
      EXPECT_THAT([&] { parent.wait(); }, deadlocks("destructor of the group"));
    });
    until_set(started);
  });
  gate.complete();
  parent.wait();
  EXPECT_THAT(rt.take_reports(), HasSubstr("deadlock"));
}

TEST(Deadlock, ARefusedAcquireLeavesNothingBehind) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  const auto view = rt.acquire(read(x));
  EXPECT_THAT([&] { const auto second = rt.acquire(update(x)); }, deadlocks("runtime::acquire"));
  EXPECT_NO_THROW(rt.task(read(x)).run(nothing).wait());
}

TEST(Deadlock, ALoanStaysOpenWhenItsReleaseIsInACycle) {
  checked_runtime rt;
  std::vector<int> memory{1};
  loan<int> lent = rt.borrow(std::span{memory});
  {
    const auto view = rt.acquire(read(lent));
    EXPECT_THAT([&] { lent.release(); }, deadlocks("loan::release"));
  }
  rt.task(update(lent)).run(add_one);
  lent.release();
  EXPECT_EQ(memory[0], 2);
}

TEST(Deadlock, ASharedViewIsProofOnlyOnceEveryCopyIsOnABlockedStack) {
  checked_runtime rt{{.stall = 0.3}};
  const data<int> x = make_value(rt, 0);
  {
    const shared_view first = rt.acquire(update(x));
    const shared_view second = first; // NOLINT(performance-unnecessary-copy-initialization)
    auto elsewhere = std::make_unique<shared_view<std::span<int>>>(first);
    const event task = rt.task(update(x)).run(add_one);
    const std::jthread dropper([&] {
      until([&] { return rt.has_report(); });
      elsewhere.reset();
    });
    EXPECT_THAT([&] { task.wait(); }, deadlocks("still holds"));
    EXPECT_THAT(rt.take_reports(), HasSubstr("host view"));
    second[0] = 41;
  }
  EXPECT_EQ(value_of(rt, x), 42);
}

TEST(Deadlock, ACycleMayPassThroughTheEventOfAGroup) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  group members(rt);
  const auto view = rt.acquire(read(x));
  rt.task(update(x)).name("member").in(members).run(add_one);
  const event later = rt.task().after(members.finished()).run(nothing);
  EXPECT_THAT([&] { later.wait(); }, deadlocks("comes after", "\"member\""));
}

TEST(Deadlock, InReportModeTheWaitGoesOn) {
  checked_runtime rt{{.deadlock = on_deadlock::report}};
  const data<int> x = make_value(rt, 0);
  std::optional view(rt.acquire(read(x)));
  const std::jthread rescuer([&] {
    until([&] { return rt.has_report(); });
    view.reset();
  });
  rt.task(update(x)).run(add_one).wait();
  EXPECT_THAT(rt.take_reports(), HasSubstr("deadlock"));
}

} // namespace
} // namespace quiesce::testing
