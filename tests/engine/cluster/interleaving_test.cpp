// Orders of events that have to be forced, which takes ranks that share memory.
#include "engine/cluster/ranks.hpp"
#include "support/local_cluster.hpp"

namespace quiesce::testing {
namespace {

TEST(ClusterAbort, ASendThatFailsAfterClearToSendFailsItsTaskEvenBeforeTheRankHasHeardOfTheAbort) {
  std::atomic<bool> announced{false};
  std::atomic<bool> owner_gave_up{false};
  std::atomic<bool> deaf{false};
  run_local_cluster(3, 0, [&](const cluster& ranks) {
    std::atomic<int> unheard{-1};
    checked_runtime rt{{.threads = 1, .cluster = with_delays(ranks, 0, [&] { return +unheard; })}};
    const data<int> x = make_run(rt, 0, 1000, 0);
    const auto list = rt.make<int>(0, owner(2));
    rt.task(resize(list)).run([](resizable<int> out) { out.resize(1); });
    rt.wait();
    const auto read_x = [&] { return rt.task(read(x)).on(rank(1)).run(nothing); };
    // Only the owner can see that this is a mistake, and it aborts all ranks.
    const auto mistake = [&] { return rt.task(reduce(list)).on(rank(0)).run(nothing); };
    if (rt.rank() == 0) {
      const event send = read_x();
      announced = true;
      EXPECT_THROW(send.wait(), usage_error);
      owner_gave_up = true;
    } else if (rt.rank() == 1) {
      unheard = 2;
      deaf = true;
      until_set(owner_gave_up);
      EXPECT_THROW(read_x().wait(), usage_error);
      unheard = -1;
    } else {
      until_set(announced);
      until_set(deaf);
      EXPECT_THROW(mistake(), usage_error);
    }
    EXPECT_THROW(rt.wait(), usage_error);
  });
}

TEST(ClusterAbort, ARuntimeIsFreedAlthoughAPayloadNeverCame) {
  std::atomic<bool> down{false};
  run_local_cluster(2, 0, [&](const cluster& ranks) {
    const auto witness = std::make_shared<int>();
    const auto unheard = [&] { return down ? throw std::runtime_error("no route") : 1; };
    {
      const options settings{.threads = 1,
                             .devices = "cpu",
                             .cluster = with_delays(ranks, 0, unheard),
                             .report = [witness](std::string_view) {}};
      runtime rt{settings};
      rt.task(read(make_run(rt, 0, 1000, 0))).on(rank(1)).run(nothing);
      if (rt.rank() == 1) {
        until([&] { return rt.traffic().peak_memory > 0; });
        down = true;
      }
      until_set(down);
      EXPECT_THAT([&] { rt.wait(); }, ThrowsMessage<remote_error>(HasSubstr("no route")));
    }
    EXPECT_EQ(witness.use_count(), 1);
  });
}

TEST(Cluster, TheOldestTasksDataOvertakesWhatWasOfferedBeforeIt) {
  static constexpr std::size_t size = 1 << 20; // Four of these are in flight at once.
  static constexpr std::size_t bytes = size * sizeof(int);
  std::atomic<int> stage{0};
  run_local_cluster(3, 0, [&](const cluster& ranks) {
    std::atomic<int> unheard{-1};
    checked_runtime rt{{.threads = 1, .cluster = with_delays(ranks, 0, [&] { return +unheard; })}};
    const auto reach = [&](int wanted) { until([&] { return stage >= wanted; }); };
    promise gate(rt);
    const auto read_on_rank_2 = [&](int from, bool is_gated) {
      const data<int> x = make_run(rt, from, size, 0);
      if (is_gated) rt.task(update(x)).after(gate.event()).run(nothing);
      return rt.task(read(x)).on(rank(2)).run(nothing);
    };
    if (rt.rank() < 2) unheard = 2;
    const event oldest = read_on_rank_2(0, true);
    for (int i = 0; i < 4; ++i) read_on_rank_2(0, false);
    for (int i = 0; i < 4; ++i) read_on_rank_2(1, true);
    if (rt.rank() == 2) {
      for (const std::size_t offered : {4, 8, 9}) {
        until([&] { return rt.traffic().peak_memory >= offered * bytes; });
        ++stage;
      }
      EXPECT_TRUE(oldest.wait_for(std::chrono::seconds(30)));
      ++stage;
    }
    reach(rt.rank() == 1 ? 1 : 2);
    gate.complete();
    reach(rt.rank() == 1 ? 4 : 3);
    unheard = -1;
    rt.wait();
  });
}

} // namespace
} // namespace quiesce::testing
