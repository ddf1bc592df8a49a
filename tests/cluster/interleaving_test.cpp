// Orders of events that have to be forced, which takes ranks that share memory.
#include "cluster/ranks.hpp"
#include "support/local_cluster.hpp"

namespace quiesce::testing {
namespace {

TEST(ClusterAbort, ARefusedPullFailsItsTaskEvenBeforeTheRankHasHeardOfTheAbort) {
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
    // Only the owner can see that this is a mistake, and it has all ranks give up.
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

} // namespace
} // namespace quiesce::testing
