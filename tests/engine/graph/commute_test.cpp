#include "support/checks.hpp"

#include <random>

namespace quiesce::testing {
namespace {

constexpr auto increment = [](std::span<int> v) { ++v[0]; };

TEST(Commute, ALaterTaskPassesOneThatIsNotReady) {
  checked_runtime rt{{.threads = 1}};
  const data<int> x = make_value(rt, 1);
  promise gate(rt);
  rt.task(commute(x)).after(gate.event()).run([](std::span<int> v) { v[0] *= 10; });
  rt.task(commute(x)).run(increment).wait();
  const event reader = rt.task(read(x)).run(nothing);
  const event behind_reader = rt.task(commute(x)).run(increment);
  EXPECT_TRUE(stays_pending(behind_reader));
  EXPECT_EQ(reader.status(), status::pending);
  gate.complete();
  EXPECT_EQ(value_of(rt, x), 21);
}

TEST(Commute, TasksOnSeveralDataRunOneAtATimeOnEach) {
  checked_runtime rt{{.threads = 8}};
  std::vector<data<int>> all(5);
  for (data<int>& each : all) each = make_value(rt, 0);
  std::vector<int> expected(all.size());
  std::mt19937 random(1);
  for (int i = 0; i < 5000; ++i) {
    const std::size_t a = random() % all.size();
    const std::size_t b = random() % all.size();
    ++expected[a];
    ++expected[b];
    rt.task(commute(all[a]), commute(all[b])).run([](std::span<int> x, std::span<int> y) {
      for (const std::span<int> each : {x, y}) {
        const int before = each[0];
        std::this_thread::yield();
        each[0] = before + 1;
      }
    });
  }
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(value_of(rt, all[i]), expected[i]);
}

TEST(Commute, WaitingForATaskThatNeedsOurCommuteLockIsADeadlock) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  const event parent = rt.task(commute(x)).run([&](std::span<int> v) {
    const event child = rt.task(commute(x)).name("child").unnested().run(increment);
    EXPECT_THAT([&] { child.wait(); }, ThrowsMessage<deadlock_error>(HasSubstr("\"child\"")));
    v[0] += 10;
  });
  rt.wait();
  EXPECT_EQ(value_of(rt, x), 11);
}

TEST(Commute, AViewHeldBeforeManyOfThemIsExplained) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  {
    const auto held = rt.acquire(read(x));
    for (int i = 0; i < 20000; ++i) rt.task(commute(x)).run(increment);
    event last;
    for (int i = 0; i < 20000; ++i) last = rt.task(read(x)).run(nothing);
    EXPECT_THROW(last.wait(), deadlock_error);
  }
  EXPECT_EQ(value_of(rt, x), 20000);
}

TEST(Commute, AFailurePoisonsTheData) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  promise gate(rt);
  const event later = rt.task(commute(x)).after(gate.event()).run(increment);
  EXPECT_THROW(rt.task(commute(x)).run(throw_planted).wait(), planted_error);
  gate.complete();
  EXPECT_THROW(later.wait(), planted_error);
  EXPECT_EQ(later.status(), status::cancelled);
  EXPECT_THROW(value_of(rt, x), planted_error);
}

} // namespace
} // namespace quiesce::testing
