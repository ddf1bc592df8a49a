// Exit finishes pending work, or names it and fails.
#include "support/subprocess.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace quiesce::testing {
namespace {

using ::testing::AllOf;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Not;

finished_process scenario(const std::string& name) {
  return run_process("QUIESCE_DEVICES=cpu '" QUIESCE_SCENARIOS "' " + name);
}

TEST(Exit, PendingWorkFinishesWhenMainReturns) {
  EXPECT_THAT(
      scenario("main_returns"),
      FieldsAre(3, AllOf(HasSubstr("chain 20\n"), HasSubstr("\"doomed\""), HasSubstr("unheard"))));
}

TEST(Exit, PendingWorkFinishesWhenAThreadCallsExit) {
  EXPECT_THAT(scenario("main_exits"), FieldsAre(4, "chain 20\n"));
  EXPECT_THAT(scenario("thread_exits"), FieldsAre(5, "chain 20\n"));
}

TEST(Exit, ATaskThatCallsExitLetsTheRestFinishAndIsNamed) {
  EXPECT_THAT(scenario("task_exits"),
              FieldsAre(6, AllOf(HasSubstr("chain 20\n"), HasSubstr("\"quitter\""),
                                 HasSubstr("\"successor\""), Not(HasSubstr("never")))));
}

TEST(Exit, StuckWorkIsNamedAndAbandoned) {
  EXPECT_THAT(scenario("task_is_stuck"),
              FieldsAre(7, AllOf(HasSubstr("abandons"), HasSubstr("\"sleeper\""))));
}

TEST(Exit, ADestructorThatRunsFirstAbandonsStuckWorkToo) {
  EXPECT_THAT(scenario("task_exits_past_a_new_global"), FieldsAre(8, HasSubstr("\"sleeper\"")));
}

TEST(Exit, GlobalsOutliveATaskThatIsInATimedWait) {
  EXPECT_THAT(scenario("task_is_in_a_timed_wait"), FieldsAre(0, "woke\ndestroyed\n"));
}

TEST(Exit, WorkBehindTheExitingThreadsOwnViewIsAbandonedAtOnce) {
  EXPECT_THAT(scenario("exits_with_a_view"), FieldsAre(9, HasSubstr("\"writer\"")));
}

TEST(Exit, SuccessWaitsForARunningTaskHoweverLongItTakes) {
  EXPECT_THAT(scenario("main_returns_before_a_long_task"), FieldsAre(0, "saved\n"));
  EXPECT_THAT(scenario("thread_exits_before_a_long_task"), FieldsAre(0, "saved\n"));
  // The task that called exit is itself left unfinished.
  EXPECT_THAT(scenario("task_exits_before_a_long_task"), FieldsAre(1, "saved\n"));
}

TEST(Exit, AbandoningWorkFailsAndLosesNoHandlerOrOutput) {
  const auto output =
      AllOf(HasSubstr("abandons"), HasSubstr("\"held\""), HasSubstr("buffered\nhandler\n"));
  EXPECT_THAT(scenario("work_cannot_start_0"), FieldsAre(1, output));
  EXPECT_THAT(scenario("work_cannot_start_256"), FieldsAre(1, output));
  EXPECT_THAT(scenario("work_cannot_start_3"), FieldsAre(3, output));
}

TEST(Exit, ASecondThreadThatExitsHidesNoLossAndKeepsItsFailure) {
  const auto output = AllOf(HasSubstr("abandons"), HasSubstr("\"successor\""));
  EXPECT_THAT(scenario("task_exits_during_exit_0"), FieldsAre(1, output));
  EXPECT_THAT(scenario("task_exits_during_exit_3"), FieldsAre(3, output));
}

TEST(Exit, FollowsWorkFromOneRuntimeToAnother) {
  EXPECT_THAT(scenario("runtimes_feed_each_other"), FieldsAre(0, "arrived\n"));
}

TEST(Exit, AHostCanFinishEarlyAndLearnsTheStatus) {
  EXPECT_THAT(scenario("leaves_without_handlers"),
              FieldsAre(1, AllOf(HasSubstr("chain 20\nfirst 0\n"), HasSubstr("\"held\""))));
}

TEST(Exit, HandlesInGlobalsAndThreadLocalsEndCleanly) {
  EXPECT_THAT(scenario("globals_in_any_order"), FieldsAre(0, "released\nlate task\n"));
}

TEST(Fork, TheParentGoesOnAndTheChildStartsAfresh) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "not applicable: the sanitizers allow no new thread in a forked child";
#endif
  EXPECT_THAT(scenario("forks_while_busy"), FieldsAre(0, "50 children\n"));
}

} // namespace
} // namespace quiesce::testing
