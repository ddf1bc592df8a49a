// What placement believes, and when it puts that to the test.
#include "engine/device/cost_model.hpp"
#include "support/checks.hpp"

namespace quiesce::testing {
namespace {

using detail::task_costs;

TEST(CostModel, WarmUpIsIgnoredAndTimesScaleWithSize) {
  task_costs costs;
  costs.learn(device_kind::cuda, 100, 5, true);
  costs.learn(device_kind::cuda, 100, 3);
  EXPECT_EQ(costs.seconds(device_kind::cuda, 100, false), std::nullopt);
  costs.learn(device_kind::cuda, 100, 1);
  EXPECT_DOUBLE_EQ(*costs.seconds(device_kind::cuda, 150, false), 1.5);
  costs.learn(device_kind::cuda, 100, 11);
  EXPECT_DOUBLE_EQ(*costs.seconds(device_kind::cuda, 100, false), 3);
}

TEST(CostModel, TheCpuIsTriedOnceAndSoonOnlyForShortTasks) {
  for (const auto& [seconds, expected] : {std::pair{1e-5, 16}, std::pair{1e-3, 8192}}) {
    task_costs costs;
    std::vector<int> trials;
    for (int runs = 0; runs < 20000; ++runs, costs.count_run(device_kind::cuda)) {
      if (costs.take_cpu_trial(seconds)) trials.push_back(runs);
    }
    EXPECT_THAT(trials, ::testing::ElementsAre(expected));
  }
}

TEST(CostModel, ADeviceThatLostIsTimedAgainEverMoreRarely) {
  task_costs costs;
  for (int i = 0; i < 100; ++i) ASSERT_FALSE(costs.take_device_trial()) << "it was never opened";
  costs.count_run(device_kind::cuda);
  std::vector<int> trials;
  for (int choices = 1; choices < 100; ++choices) {
    if (costs.take_device_trial()) trials.push_back(choices);
  }
  EXPECT_THAT(trials, ::testing::ElementsAre(4, 8, 16, 32, 64));
}

} // namespace
} // namespace quiesce::testing
