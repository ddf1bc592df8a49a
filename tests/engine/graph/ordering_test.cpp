// Tasks run in an order that a sequential run could not tell from its own, and otherwise at once.
#include "support/checks.hpp"
#include "support/random_graph.hpp"

#include <latch>

namespace quiesce::testing {
namespace {

TEST(Ordering, RandomGraphsMatchASequentialRun) {
  for (const int threads : {1, 2, 8}) {
    checked_runtime rt{{.threads = threads}};
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
      ASSERT_EQ(run_random_graph(rt, seed, {.failures = seed % 2 == 1}), "") << threads;
    }
  }
}

TEST(Ordering, RandomGraphsFromSeveralThreadsShareOneRuntime) {
  checked_runtime rt{{.threads = 3, .backlog = 64}};
  std::vector<std::jthread> submitters;
  submitters.reserve(4);
  for (std::uint64_t thread = 0; thread < 4; ++thread) {
    submitters.emplace_back([&rt, thread] {
      for (std::uint64_t seed = 0; seed < 25; ++seed) {
        EXPECT_EQ(run_random_graph(rt, (thread * 100) + seed, {}), "");
      }
    });
  }
}

TEST(Ordering, SubmissionIsAtomicAcrossData) {
  checked_runtime rt{{.threads = 2}};
  const data<int> x = make_value(rt, 0);
  const data<int> y = make_value(rt, 0);
  const auto hammer = [&rt](const data<int>& first, const data<int>& second) {
    for (int i = 0; i < 5000; ++i) {
      rt.task(update(first), update(second)).run([](std::span<int> a, std::span<int> b) {
        EXPECT_EQ(a[0]++, b[0]++);
      });
    }
  };
  {
    const std::jthread other(hammer, y, x);
    hammer(x, y);
  }
  EXPECT_EQ(value_of(rt, x), 10000);
}

TEST(Ordering, ReadersRunTogetherBetweenWriters) {
  checked_runtime rt{{.threads = 3}};
  const data<int> x = make_value(rt, 5);
  std::latch together(3);
  std::atomic<int> sum = 0;
  for (int i = 0; i < 3; ++i) {
    rt.task(read(x)).run([&](std::span<const int> value) {
      together.arrive_and_wait();
      sum += value[0];
    });
  }
  rt.task(write(x)).run([&](std::span<int> value) { value[0] = sum; });
  EXPECT_EQ(value_of(rt, x), 15);
}

TEST(Ordering, ADatumNamedTwiceIsOneUse) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 3);
  rt.task(read(x), write(x)).run([](std::span<const int> in, std::span<int> out) {
    EXPECT_EQ(in.data(), out.data());
    out[0] = in[0] * 2;
  });
  EXPECT_EQ(value_of(rt, x), 6);
}

TEST(Ordering, EmptyDataKeepsOrderBehindASlowProducer) {
  checked_runtime rt{{.threads = 2}};
  const auto none = rt.make<int>(0);
  const auto flat = rt.make<double>(0, 7);
  promise gate(rt);
  std::vector<int> order;
  rt.task(write(none)).after(gate.event()).run([&](auto) { order.push_back(1); });
  rt.task(read(none), write(flat)).run([&](auto, auto) { order.push_back(2); });
  const event last = rt.task(read(flat)).run([&](auto) { order.push_back(3); });
  EXPECT_TRUE(stays_pending(last));
  gate.complete();
  last.wait();
  EXPECT_THAT(order, ::testing::ElementsAre(1, 2, 3));
}

TEST(Ordering, AfterTakesManyEventsFromAnyRuntime) {
  checked_runtime rt{{.threads = 2}};
  checked_runtime other{{.threads = 1}};
  promise gate(other);
  std::atomic<int> count = 0;
  std::vector<event> earlier{event{}};
  for (int i = 0; i < 50; ++i) {
    earlier.push_back((i % 2 ? rt : other).task().after(gate.event()).run([&] { ++count; }));
  }
  const event last = rt.task().after(earlier).run([&] { EXPECT_EQ(count, 50); });
  EXPECT_EQ(last.status(), status::pending);
  gate.complete();
  last.wait();
}

TEST(Ordering, AChildIsOrderedWhenItIsSubmitted) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  promise gate(rt);
  rt.task().after(gate.event()).run([&] {
    rt.task(update(x)).run([](std::span<int> v) { v[0] *= 10; });
  });
  rt.task(update(x)).run([](std::span<int> v) { v[0] += 1; });
  gate.complete();
  rt.wait();
  EXPECT_EQ(value_of(rt, x), 20);
}

TEST(Ordering, SubmittingNeverRunsATask) {
  checked_runtime rt{{.threads = 1, .backlog = 8}};
  const auto submitter = std::this_thread::get_id();
  std::atomic<int> here = 0;
  for (int i = 0; i < 2000; ++i) {
    rt.task().run([&] { here += std::this_thread::get_id() == submitter ? 1 : 0; });
  }
  rt.wait();
  EXPECT_EQ(here, 0);
}

} // namespace
} // namespace quiesce::testing
