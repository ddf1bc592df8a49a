#include "engine/trace/trace_spool.hpp"

#include <gmock/gmock.h>

#include <array>

namespace quiesce::detail {
namespace {

TEST(clock_map, a_shared_clock_is_left_alone) {
  clock_map clock(std::array{round_trip{0, 90, 100}});
  clock.correct({1000, 5000, 5001});
  EXPECT_EQ(clock(9000), 9000);
}

TEST(clock_map, the_quickest_legs_give_the_offset) {
  const clock_map clock(std::array{round_trip{0, 7001, 500}, round_trip{600, 7999, 1000}});
  EXPECT_EQ(clock(2000), 9000);
}

TEST(clock_map, drift_is_followed_and_the_past_stays) {
  for (const double rate : {1 - 1e-4, 1 + 1e-4}) {
    const auto other = [rate](double time) { return 5e9 + (time * rate); };
    clock_map clock(std::array{round_trip{-10, other(0), 10}});
    for (int step = 1; step < 100'000; ++step) {
      const double now = step * 1e5;
      const double before = clock(now);
      clock.correct({now - 40, other(now - 20), now});
      ASSERT_EQ(clock(now), before);
      ASSERT_GT(clock(now + 1), before);
      ASSERT_NEAR(before, other(now), 31);
    }
  }
}

TEST(trace_spool, what_does_not_fit_is_dropped_and_counted) {
  trace_spool spool(3, clock_map(std::array{round_trip{}}), 8, 16);
  for (int i = 0; i < 10; ++i) spool.append(",\n{}");
  const std::string lane = ",\n{\"ph\":\"M\"}";
  spool.append(lane);
  EXPECT_EQ(spool.take(true), ",\n{},\n{}");
  EXPECT_EQ(spool.take(true), ",\n{},\n{}");
  EXPECT_EQ(spool.take(true), "");
  EXPECT_EQ(spool.take(false), lane);
  EXPECT_THAT(spool.take_problem(), ::testing::HasSubstr("lacks 6 events of rank 3"));
  EXPECT_EQ(spool.take_problem(), "");
}

} // namespace
} // namespace quiesce::detail
