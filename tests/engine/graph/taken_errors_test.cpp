// A wait takes every error that it covers, and the program can still get at them.
#include "support/checks.hpp"

namespace quiesce::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(TakenErrors, AWaitThrowsTheFirstSubmittedAndLeavesNoneForLater) {
  checked_runtime rt{{.threads = 2}};
  promise gate(rt);
  rt.task().after(gate.event()).run(throwing("first"));
  const event second = rt.task().run(throwing("second"));
  rt.task().run(throwing("third"));
  until([&] { return second.status() != status::pending; });
  gate.complete();
  EXPECT_THAT([&] { rt.wait(); }, ThrowsMessage<planted_error>("first"));
  EXPECT_THAT(messages_of(rt.other_errors()), ElementsAre("second", "third"));
  EXPECT_NO_THROW(rt.wait());
  EXPECT_THAT(rt.other_errors(), IsEmpty());
  EXPECT_THAT([&] { second.wait(); }, ThrowsMessage<planted_error>("second"));
}

TEST(TakenErrors, AGroupTakesItsOwnAndThoseThatCancelledItsTasks) {
  checked_runtime rt;
  const event outside = rt.task().run(throwing("outside"));
  {
    group members(rt);
    rt.task().in(members).after(outside).run(nothing);
    rt.task().in(members).run(throwing("first"));
    rt.task().in(members).run(throwing("second"));
    EXPECT_THAT([&] { members.wait_for(100s); }, ThrowsMessage<planted_error>("first"));
    EXPECT_THAT(messages_of(members.other_errors()), ElementsAre("second", "outside"));
    EXPECT_NO_THROW(members.wait());
  }
  EXPECT_THAT([&] { rt.wait(); }, ThrowsMessage<planted_error>("outside"));
  EXPECT_THAT(rt.other_errors(), IsEmpty());
}

TEST(TakenErrors, OneThatTheRuntimeHasTakenDoesNotComeBackWhenItsGroupEnds) {
  checked_runtime rt;
  {
    group members(rt);
    rt.task().after(rt.task().in(members).run(throw_planted)).run(nothing);
    EXPECT_THROW(rt.wait(), planted_error);
  }
  EXPECT_NO_THROW(rt.wait());
}

TEST(TakenErrors, AWaitLeavesThoseOfTasksThatCameAfterIt) {
  checked_runtime rt{{.threads = 2}};
  promise gate(rt);
  rt.task().after(gate.event()).run(nothing);
  std::jthread waiter([&] { EXPECT_NO_THROW(rt.wait()); });
  until([&] { return rt.report().find("runtime::wait") != std::string::npos; });
  const event later = rt.task().run(throw_planted);
  until([&] { return later.status() != status::pending; });
  gate.complete();
  waiter.join();
  EXPECT_THROW(rt.wait(), planted_error);
}

TEST(TakenErrors, AWaitSaysThatAnotherRuntimesErrorCancelledItsWork) {
  checked_runtime first;
  checked_runtime second;
  second.task().after(first.task().run(throw_planted)).run(nothing);
  EXPECT_THROW(second.wait(), planted_error);
  EXPECT_THROW(first.wait(), planted_error);
}

TEST(TakenErrors, ThoseThatNobodyLookedAtArePrintedAndHoldNoException) {
  report_log log;
  const auto witness = std::make_shared<int>();
  {
    runtime rt{log.reporting_here()};
    rt.task().name("thrown").run(throw_planted);
    const event noticed = rt.task().name("noticed").run(throw_planted);
    for (int i = 0; i < 500; ++i)
      rt.task().name("forgotten").run([witness] { throw std::shared_ptr(witness); });
    EXPECT_THROW(rt.wait(), planted_error);
    rt.wait();
    until([&] { return witness.use_count() == 1; });
    EXPECT_THROW(noticed.wait(), planted_error);
  }
  EXPECT_THAT(log.take_reports(), AllOf(HasSubstr("forgotten"), HasSubstr("nor for 490 more"),
                                        Not(HasSubstr("thrown")), Not(HasSubstr("noticed"))));
}

} // namespace
} // namespace quiesce::testing
