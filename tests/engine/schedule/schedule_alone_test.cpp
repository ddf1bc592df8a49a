// The workers on the graph alone. This file stands in for dispatch.
#include "engine/graph/dispatch.hpp"
#include "engine/schedule/scheduler.hpp"
#include "support/bare_graph.hpp"

#include <gtest/gtest.h>

#include <future>

namespace quiesce::detail {
namespace {

scheduler* pool = nullptr;
std::function<void(const node&)> body;

} // namespace

double run_on_host(node& task, ready_list& ready, bool /*timed*/) noexcept {
  body(task);
  end(task, status::done, false, ready);
  return 1;
}

void dispatch(ready_list& ready) noexcept {
  while (node* const task = ready.pop()) pool->push(*task);
}

node* dispatch_keeping_one(ready_list& ready, context& /*owner*/) noexcept {
  node* const kept = ready.pop();
  dispatch(ready);
  return kept;
}

namespace {

using namespace quiesce::testing;

class schedule_alone : public ::testing::Test {
protected:
  schedule_alone() {
    pool = &workers;
    fence->pending = 1;
  }
  ~schedule_alone() override { workers.stop(); }

  void submit(std::initializer_list<bare_use> uses) {
    node& task = *tasks.emplace_back(make_task(*owner, uses));
    task.fence = fence.get();
    ++fence->pending;
    ready_list ready;
    link(task, false, ready);
    dispatch(ready);
  }
  static bool arrives(std::promise<void>& signal) {
    return signal.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready;
  }

  const handle<context> owner = make_context();
  const handle<node> fence = make_task(*owner, {});
  std::vector<handle<node>> tasks;
  scheduler workers{*owner, 2};
};

TEST_F(schedule_alone, RunsAChainInOrderAndCountsIt) {
  constexpr std::size_t count = 2000;
  const auto x = make_bytes(owner, 1);
  std::vector<std::uint64_t> order;
  std::promise<void> last;
  body = [&](const node& task) {
    order.push_back(task.sequence);
    if (order.size() == count) last.set_value();
  };
  for (std::size_t i = 0; i < count; ++i) submit({{x, mode::update}});
  ASSERT_TRUE(arrives(last));
  workers.stop();
  EXPECT_TRUE(std::ranges::is_sorted(order));
  EXPECT_EQ(workers.retired(), count);
  EXPECT_EQ(fence->pending, 1U);
}

TEST_F(schedule_alone, AWorkerWithNoTaskPollsItsProgressSource) {
  struct network final : progress_source {
    bool poll() noexcept override {
      if (!was_polled.exchange(true)) polled.set_value();
      return false;
    }
    std::atomic<bool> was_polled{false};
    std::promise<void> polled;
  } source;
  workers.poll_when_idle(source);
  body = [](const node&) {};
  submit({});
  EXPECT_TRUE(arrives(source.polled));
  workers.stop();
}

} // namespace

// Nothing here is held back for memory, so nothing calls upwards in these ways.
void dispatch_submitted(ready_list& /*ready*/, context& /*owner*/) noexcept { std::abort(); }

} // namespace quiesce::detail
