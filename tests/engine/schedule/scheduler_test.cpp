// Workers: stealing, priorities, fairness, the backlog, and being a good guest.
#include "base/host/cpu_count.hpp"
#include "engine/schedule/work_deque.hpp"
#include "support/checks.hpp"
#include "support/manual_clock.hpp"

#include <sched.h>
#include <unistd.h>

#include <latch>

namespace quiesce::testing {
namespace {

TEST(WorkDeque, EveryItemIsTakenExactlyOnce) {
  constexpr int count = 200000;
  std::vector<std::atomic<int>> taken(count);
  detail::work_deque<std::atomic<int>, 8> deque;
  {
    const auto steal = [&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (auto* const item = deque.steal()) ++*item;
      }
    };
    const std::jthread first(steal);
    const std::jthread second(steal);
    for (int i = 0; i < count;) {
      const bool pushed = deque.push(&taken[static_cast<std::size_t>(i)]);
      i += pushed ? 1 : 0;
      if (pushed && i % 3 != 0) continue;
      if (auto* const item = deque.pop()) ++*item;
    }
    while (auto* const item = deque.pop()) ++*item;
  }
  EXPECT_TRUE(std::ranges::all_of(taken, [](const auto& times) { return times == 1; }));
}

TEST(Scheduler, ChildrenOfABusyWorkerAreStolen) {
  checked_runtime rt{{.threads = 4}};
  std::latch together(4);
  rt.task().run([&] {
    for (int i = 0; i < 3; ++i) rt.task().run([&] { together.arrive_and_wait(); });
    together.arrive_and_wait();
  });
  rt.wait();
  EXPECT_EQ(rt.usage(rt.devices()[0]).tasks, 4);
}

TEST(Scheduler, RunsNoMoreTasksAtOnceThanItHasCores) {
  checked_runtime rt{{.threads = 2}};
  std::atomic<int> running = 0;
  for (int i = 0; i < 500; ++i) {
    rt.task().run([&] {
      EXPECT_LE(++running, 2);
      std::this_thread::yield();
      --running;
    });
  }
  rt.wait();
}

TEST(Scheduler, TasksRunWithNobodyWaitingHoweverLongTheWorkersHaveSlept) {
  checked_runtime rt{{.threads = 2}};
  for (int pause = 0; pause < 400; ++pause) {
    std::atomic<bool> ran = false;
    const event task = rt.task().run([&] { ran = true; });
    until([&] { return task.status() != status::pending; });
    EXPECT_TRUE(ran);
    // This sweeps across the moment at which a worker gives up and sleeps.
    jitter(std::chrono::microseconds(pause % 200));
    if (pause % 50 == 0) until_workers_sleep();
  }
}

TEST(Scheduler, HigherPrioritiesStartFirst) {
  checked_runtime rt{{.threads = 1}};
  const auto x = rt.make<int>(1);
  promise gate(rt);
  rt.task(write(x)).after(gate.event()).run(nothing);
  std::vector<int> order;
  for (const int priority : {0, 5, -3, 2, 9, -1}) {
    rt.task(read(x)).priority(priority).run([&, priority](auto) { order.push_back(priority); });
  }
  gate.complete();
  rt.wait();
  EXPECT_THAT(order, ::testing::ElementsAre(9, 5, 2, 0, -1, -3));
}

TEST(Scheduler, ATaskThatKeepsResubmittingItselfStarvesNobody) {
  checked_runtime rt{{.threads = 1}};
  std::atomic<int> others = 0;
  std::atomic<bool> polling = false;
  std::function<void()> poll = [&] {
    polling = true;
    if (others < 2) rt.task().run(std::ref(poll));
  };
  rt.task().run([&] {
    rt.task().run([&] { ++others; });
    rt.task().run(std::ref(poll));
  });
  until_set(polling);
  rt.task().run([&] { ++others; });
  rt.wait();
  EXPECT_EQ(others, 2);
}

TEST(Scheduler, AWaitEndsWhileAnotherThreadKeepsSubmitting) {
  checked_runtime rt{{.threads = 1}};
  const data<int> x = make_value(rt, 0);
  const std::jthread flood([&](const std::stop_token& stop) {
    // There is always a pending task: each gate opens only once the next task is in.
    for (promise gate(rt); !stop.stop_requested();) {
      promise next(rt);
      rt.task().after(next.event()).always().run(nothing);
      std::exchange(gate, std::move(next)).complete();
    }
  });
  for (int i = 1; i <= 100; ++i) {
    const event own = rt.task(update(x)).run([](std::span<int> v) { ++v[0]; });
    rt.wait();
    EXPECT_EQ(own.status(), status::done);
  }
}

/// A thread that submits without pause. Its tasks call `let_it_run_ahead`, so that they are slower
/// than it is on any host.
class flooder {
public:
  template <class Submit> void flood(int count, Submit submit) {
    thread_ = gettid();
    for (int i = 0; i < count; ++i) {
      submit(i);
      ++submitted_;
    }
    finished_ = true;
  }
  /// Until it has finished, or is in a submission that has made it sleep.
  void let_it_run_ahead() {
    until([this] {
      const int now_at = submitted_;
      if (finished_ || held_at_ == now_at) return true;
      if (!is_awake(thread_)) held_at_ = now_at;
      return held_at_ == now_at;
    });
  }

private:
  std::atomic<pid_t> thread_ = 0;
  std::atomic<int> submitted_ = 0;
  std::atomic<int> held_at_ = -1;
  std::atomic<bool> finished_ = false;
};

TEST(Backlog, StaysNearItsLimitWhileTasksDrain) {
  const manual_clock stopped; // Or back-pressure would give way whenever the host held a worker up.
  for (const bool from_a_task : {false, true}) {
    checked_runtime rt{{.threads = 1, .backlog = 64}};
    std::atomic<int> finished = 0;
    int longest = 0;
    flooder source;
    const auto flood = [&] {
      source.flood(3000, [&](int earlier) {
        rt.task().run([&] {
          source.let_it_run_ahead();
          ++finished;
        });
        longest = std::max(longest, earlier + 1 - finished);
      });
    };
    from_a_task ? void(rt.task().run(flood)) : flood();
    rt.wait();
    EXPECT_LT(longest, 128);
  }
}

TEST(Backlog, IsBoundedForSeveralThreadsThatAlternateBetweenRuntimes) {
  const manual_clock stopped;
  std::array<checked_runtime, 2> runtimes{checked_runtime{{.threads = 1, .backlog = 64}},
                                          checked_runtime{{.threads = 1, .backlog = 64}}};
  std::array<std::atomic<int>, 2> unfinished{};
  std::array<flooder, 3> sources;
  std::array<int, 3> longest{};
  const auto flood = [&](std::size_t own) {
    sources[own].flood(2000, [&](int i) {
      const auto side = static_cast<std::size_t>(i % 2);
      longest[own] = std::max(longest[own], ++unfinished[side]);
      runtimes[side].task().run([&, own, side] {
        sources[own].let_it_run_ahead();
        --unfinished[side];
      });
    });
  };
  {
    const std::array threads{std::jthread(flood, 0), std::jthread(flood, 1),
                             std::jthread(flood, 2)};
  }
  for (runtime& each : runtimes) each.wait();
  EXPECT_LT(std::ranges::max(longest), 128);
}

TEST(Backlog, GivesWayWhileATaskOnlyResubmitsItself) {
  checked_runtime rt{{.threads = 1, .backlog = 10000}};
  promise gate(rt);
  std::function<void()> poll = [&] {
    if (gate.event().status() == status::pending) rt.task().run(std::ref(poll));
  };
  rt.task().run(std::ref(poll));
  std::atomic<int> finished = 0;
  for (int i = 0; i < 30000; ++i) rt.task().after(gate.event()).run([&] { ++finished; });
  gate.complete();
  rt.wait();
  EXPECT_EQ(finished, 30000);
}

TEST(Backlog, GivesWayWhileOtherThreadsRunTasksNowAndThen) {
  checked_runtime rt{{.threads = 2, .backlog = 5000}};
  const auto trickle = [&rt](const std::stop_token& stop) {
    while (!stop.stop_requested()) rt.task().run([] { take_time(5ms); }).wait();
  };
  const std::array others{std::jthread(trickle), std::jthread(trickle)};
  promise gate(rt);
  std::atomic<int> finished = 0;
  for (int i = 0; i < 20000; ++i) rt.task().after(gate.event()).run([&] { ++finished; });
  gate.complete();
  rt.wait();
  EXPECT_EQ(finished, 20000);
}

TEST(Backlog, GivesWayBehindAGateThatOpensLater) {
  checked_runtime rt{{.threads = 2, .backlog = 100}};
  const data<int> x = make_value(rt, 0);
  std::atomic<bool> open = false;
  rt.task(update(x)).run([&](auto) { until_set(open); });
  for (int i = 0; i < 100000; ++i) rt.task(update(x)).run([](std::span<int> v) { ++v[0]; });
  open = true;
  EXPECT_EQ(value_of(rt, x), 100000);
}

TEST(Backlog, GivesWayWhileOnlyUnrelatedTasksDrain) {
  checked_runtime rt{{.threads = 2, .backlog = 5000}};
  const data<int> x = make_value(rt, 0);
  promise gate(rt);
  rt.task(update(x)).after(gate.event()).run(nothing);
  for (int i = 0; i < 20000; ++i) {
    rt.task(update(x)).run([](std::span<int> v) { ++v[0]; });
    rt.task().run(nothing);
  }
  gate.complete();
  EXPECT_EQ(value_of(rt, x), 20000);
}

int allowed_cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof(allowed), &allowed);
  return CPU_COUNT(&allowed);
}

void stay_on_this_core() {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
}

TEST(Guest, WorkersDoNotInheritTheAffinityOfAPinnedSubmitter) {
  checked_runtime rt;
  std::jthread([&rt, expected = allowed_cores()] {
    stay_on_this_core();
    rt.task().run([expected] { EXPECT_EQ(allowed_cores(), expected); }).wait();
  }).join();
}

TEST(Guest, OneAllowedCoreGivesOneWorker) {
  std::jthread([] {
    stay_on_this_core();
    checked_runtime rt;
    EXPECT_EQ(rt.threads(), 1);
    const data<int> x = make_value(rt, 7);
    std::jthread([&] { EXPECT_EQ(value_of(rt, x), 7); }).join();
  }).join();
}

TEST(Guest, AnIdleRuntimeUsesUnderOnePercentOfACore) {
  checked_runtime rt{{.threads = 4}};
  for (int i = 0; i < 1000; ++i) rt.task().run(nothing);
  rt.wait();
  const std::clock_t before = std::clock();
  take_time(1s);
  EXPECT_LT(static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC, 0.01);
}

} // namespace
} // namespace quiesce::testing
