// Waits on the graph alone, with a progress source in place of workers and devices.
#include "engine/graph/dispatch.hpp"
#include "engine/wait/live_runtimes.hpp"
#include "engine/wait/wait.hpp"
#include "support/bare_graph.hpp"

#include <gmock/gmock.h>

namespace quiesce::detail {

// Only a destructor that is in a deadlock gets to these.
void dispatch(ready_list& /*ready*/) noexcept { ADD_FAILURE() << "a wait dispatched"; }
void close_view(node& /*view*/, status /*outcome*/) noexcept {
  ADD_FAILURE() << "a wait closed a view";
}

namespace {

using namespace quiesce::testing;
using ::testing::AllOf;
using ::testing::HasSubstr;

struct stuck_source final : progress_source {
  void hurry() noexcept override { ++hurried; }
  void nudge() noexcept override { ++nudged; }
  void begin_wait(node& /*target*/) override { ++begun; }
  void end_wait() noexcept override { ++ended; }
  void list_activities(std::vector<activity>& all) override { all.push_back({task, 0, "a mock"}); }
  std::string explain() override { return "  The mock is stuck.\n"; }

  handle<node> task;
  int hurried = 0;
  int nudged = 0;
  int begun = 0;
  int ended = 0;
};

TEST(WaitAlone, AStallReportSaysWhatTheProgressSourcesKnow) {
  stuck_source source;
  std::string report;
  context_setup setup = bare_setup();
  setup.config.stall = 0.01;
  setup.config.report = [&](std::string_view text) {
    report = text;
    ready_list ready;
    end(*source.task, status::done, false, ready);
  };
  const auto owner = make_context(std::move(setup));
  owner->add_progress_source(source);
  source.task = make_task(*owner, {});

  add_live_runtime(*owner);
  EXPECT_EQ(wait({.target = *source.task, .call = "the test", .where = {"here.cpp", 7}}),
            wait_end::reached);
  remove_live_runtime(*owner);

  EXPECT_THAT(report, AllOf(HasSubstr("the test at here.cpp:7"), HasSubstr("running on a mock"),
                            HasSubstr("The mock is stuck.")));
  EXPECT_GE(source.hurried, 1);
  EXPECT_GE(source.nudged, 1);
  EXPECT_EQ(source.begun, 1);
  EXPECT_EQ(source.ended, 1);
}

} // namespace
} // namespace quiesce::detail
