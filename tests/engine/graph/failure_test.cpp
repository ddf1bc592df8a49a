// Failure is a way of finishing: poison, healing, cancellation, and who is told.
#include "support/checks.hpp"

namespace quiesce::testing {
namespace {

TEST(Failure, EventsAndPoisonedDataRethrowEveryTime) {
  checked_runtime rt;
  const auto x = rt.make<int>(1);
  const event failed = rt.task(write(x)).run(throw_planted);
  const event needs = rt.task(read(x)).run([](auto) { ADD_FAILURE(); });
  const event follows = rt.task().after(failed).run([] { ADD_FAILURE(); });
  for (int i = 0; i < 2; ++i) {
    EXPECT_THROW(failed.wait(), planted_error);
    EXPECT_THROW(needs.wait(), planted_error);
    EXPECT_THROW(follows.wait(), planted_error);
    EXPECT_THROW(value_of(rt, x), planted_error);
  }
  EXPECT_EQ(failed.status(), status::failed);
  EXPECT_EQ(needs.status(), status::cancelled);
  EXPECT_EQ(follows.status(), status::cancelled);
  EXPECT_NO_THROW(rt.wait());
}

TEST(Failure, OnlyAFullOverwriteHeals) {
  checked_runtime rt;
  const auto x = rt.make<int>(1);
  rt.task(write(x)).run(throw_planted);
  EXPECT_THROW(rt.task(update(x)).run(nothing).wait(), planted_error);
  rt.task(write(x)).run([](std::span<int> v) { v[0] = 4; });
  EXPECT_EQ(value_of(rt, x), 4);
}

TEST(Failure, AFailedReaderPoisonsNothing) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  rt.task(read(x)).run(throw_planted);
  rt.task(update(x)).run([](std::span<int> v) { ++v[0]; });
  EXPECT_EQ(value_of(rt, x), 2);
  EXPECT_THROW(rt.wait(), planted_error);
}

TEST(Failure, CleanUpTasksRunAnywayAndHealNothing) {
  checked_runtime rt;
  const auto x = rt.make<int>(1);
  const event failed = rt.task(write(x)).run(throw_planted);
  bool ran = false;
  rt.task(update(x)).after(failed).always().run([&](auto) { ran = true; }).wait();
  EXPECT_TRUE(ran);
  EXPECT_THROW(value_of(rt, x), planted_error);
}

TEST(Failure, ArrivesOnceAtAThreadThatIsAlreadyWaiting) {
  checked_runtime rt{{.threads = 2}};
  promise gate(rt);
  std::atomic<int> unrelated = 0;
  rt.task().after(gate.event()).run(throw_planted);
  for (int i = 0; i < 10; ++i) rt.task().after(gate.event()).run([&] { ++unrelated; });
  std::jthread waiter([&] { EXPECT_THROW(rt.wait(), planted_error); });
  until([&] { return rt.report().find("runtime::wait") != std::string::npos; });
  gate.complete();
  waiter.join();
  EXPECT_EQ(unrelated, 10);
  EXPECT_NO_THROW(rt.wait());
}

TEST(Failure, OneThatNobodyLookedAtIsPrintedAtShutdown) {
  report_log log;
  {
    runtime rt{log.reporting_here()};
    rt.task().name("forgotten").run(throw_planted);
    EXPECT_THROW(rt.task().name("noticed").run(throw_planted).wait(), planted_error);
  }
  EXPECT_THAT(log.take_reports(),
              AllOf(HasSubstr("forgotten"), HasSubstr("planted"), Not(HasSubstr("noticed"))));
}

TEST(Failure, OnErrorIsCalledOnceBeforeTheEventEnds) {
  std::atomic<int> calls = 0;
  checked_runtime rt{{.on_error = [&](std::exception_ptr error) {
    EXPECT_THROW(std::rethrow_exception(error), planted_error);
    ++calls;
  }}};
  const event failed = rt.task().run(throw_planted);
  EXPECT_THROW(rt.task().after(failed).run(nothing).wait(), planted_error);
  EXPECT_EQ(calls, 1);
}

TEST(Failure, AThrowingOnErrorIsReported) {
  checked_runtime rt{{.on_error = [](std::exception_ptr) { throw std::logic_error("again"); }}};
  EXPECT_THROW(rt.task().run(throw_planted).wait(), planted_error);
  EXPECT_THAT(rt.take_reports(), HasSubstr("again"));
}

TEST(Failure, HostMemoryThatCannotBeHadFailsTheTaskWithTheSize) {
  checked_runtime rt;
  const auto huge = rt.make<char>(std::size_t{1} << 60);
  EXPECT_THAT([&] { rt.task(write(huge)).run(nothing).wait(); },
              ThrowsMessage<out_of_memory>(HasSubstr("1152921504606846976 bytes")));
  EXPECT_THROW(rt.make<double>(SIZE_MAX / 2, 4), out_of_memory);
}

TEST(Promise, DroppingOrFailingItCancelsWhatFollows) {
  checked_runtime rt;
  event dropped;
  {
    const promise gate(rt);
    dropped = rt.task().after(gate.event()).run([] { ADD_FAILURE(); });
  }
  EXPECT_THAT([&] { dropped.wait(); }, ThrowsMessage<cancelled_error>(HasSubstr("dropped")));

  promise gate(rt);
  const event cancelled = rt.task().after(gate.event()).run([] { ADD_FAILURE(); });
  gate.fail(std::make_exception_ptr(planted_error("outside")));
  EXPECT_THROW(rt.wait(), planted_error);
  EXPECT_EQ(gate.event().status(), status::failed);
  EXPECT_EQ(cancelled.status(), status::cancelled);
  EXPECT_THROW(gate.complete(), usage_error);
}

TEST(Promise, ErrorsThatCancelledTasksAreNeverLost) {
  report_log log;
  {
    runtime rt{log.reporting_here()};
    const auto cancel_a_task = [&rt](const char* text, group* members) {
      promise gate(rt);
      auto task = rt.task().after(gate.event());
      (members ? task.in(*members) : task).run(nothing);
      gate.fail(std::make_exception_ptr(planted_error(text)));
    };
    {
      group members(rt);
      cancel_a_task("first", &members);
    }
    cancel_a_task("second", nullptr);
    EXPECT_THAT([&] { rt.wait(); }, ThrowsMessage<planted_error>("first"));
    EXPECT_EQ(messages_of(rt.other_errors()), std::vector<std::string>{"second"});
    cancel_a_task("third", nullptr);
    rt.task().after(promise(rt).event()).run(nothing);
  }
  EXPECT_THAT(log.take_reports(),
              AllOf(HasSubstr("third"), HasSubstr("dropped"), Not(HasSubstr("second"))));
}

TEST(Group, WaitsForAndThrowsOnlyItsOwn) {
  checked_runtime rt{{.threads = 2}};
  group mine(rt);
  group theirs(rt);
  promise gate(rt);
  rt.task().in(theirs).after(gate.event()).run(throw_planted);
  std::atomic<bool> grandchild = false;
  rt.task().in(mine).run(
      [&] { rt.task().run([&] { rt.task().run([&] { grandchild = true; }); }); });
  mine.wait();
  EXPECT_TRUE(grandchild);
  until_workers_sleep();
  EXPECT_FALSE(theirs.wait_for(1ms));
  gate.complete();
  EXPECT_NO_THROW(rt.wait());
  EXPECT_NO_THROW(mine.wait());
  EXPECT_THROW(theirs.wait(), planted_error);
}

TEST(Group, SaysWhenAnOutsideErrorCancelledItsWork) {
  checked_runtime rt;
  const auto x = rt.make<int>(1);
  rt.task(write(x)).run(throw_planted);
  group members(rt);
  rt.task(read(x)).in(members).run(nothing);
  EXPECT_THROW(members.wait(), planted_error);
  EXPECT_NO_THROW(members.wait());
  EXPECT_THROW(rt.wait(), planted_error);
}

TEST(Group, AnErrorOutlivesItsGroup) {
  checked_runtime rt;
  event failed;
  {
    group members(rt);
    failed = rt.task().in(members).run(throw_planted);
  }
  EXPECT_EQ(failed.status(), status::failed);
  EXPECT_THROW(rt.wait(), planted_error);
  EXPECT_THROW(failed.wait(), planted_error);
}

TEST(Group, CancelStopsWhatHasNotStartedAndPoisonsItsOutput) {
  checked_runtime rt{{.threads = 2}};
  group members(rt);
  const data<int> x = make_value(rt, 1);
  std::atomic<bool> started = false;
  std::atomic<bool> go_on = false;
  event child;
  const event running = rt.task(update(x)).in(members).run([&](auto) {
    started = true;
    until_set(go_on);
    child = rt.task().run([] { ADD_FAILURE(); });
  });
  const event waiting = rt.task(update(x)).in(members).run([](auto) { ADD_FAILURE(); });
  until_set(started);
  members.cancel();
  go_on = true;
  EXPECT_NO_THROW(members.wait());
  EXPECT_EQ(running.status(), status::done);
  EXPECT_EQ(waiting.status(), status::cancelled);
  EXPECT_EQ(child.status(), status::cancelled);
  EXPECT_THROW(value_of(rt, x), cancelled_error);
  EXPECT_NO_THROW(rt.task().in(members).run(nothing).wait());
}

} // namespace
} // namespace quiesce::testing
