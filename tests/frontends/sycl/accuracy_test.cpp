// Long sums do not drift. Each adds one value many times, so a product is the exact answer; a
// plain loop over floats is off by 1% after a million.
#include "frontends/sycl/checks.hpp"

#include <complex>

namespace quiesce::testing {
namespace {

constexpr std::size_t many = std::size_t{1} << 20;
constexpr float tenth = 0.1F;

auto is_sum_of(std::size_t count, double each, double tolerance) {
  const double exact = static_cast<double>(count) * each;
  return ::testing::DoubleNear(exact, exact * tolerance);
}

TEST(SyclAccuracy, AFloatSumIsAsGoodInEveryShapeOfLaunch) {
  sycl::queue queue;
  auto sums = shared<float>(5);
  const auto into = [&](std::size_t i) { return sycl::reduction(&sums[i], sycl::plus<>()); };
  const auto add = [](auto, auto& sum) { sum += tenth; };
  queue.parallel_for(many, into(0), add);
  queue.parallel_for(sycl::range<2>(many / 2, 2), into(1), add);
  queue.parallel_for(sycl::nd_range<1>(many, 256), into(2), add);
  queue.parallel_for(sycl::nd_range<1>(many, 1), into(3), add);
  queue.parallel_for(many, sycl::reduction(sycl::span<float, 1>(&sums[4], 1), sycl::plus<>()),
                     [](auto, auto& bins) { bins[0] += tenth; });
  queue.wait();
  for (const double each : sums) EXPECT_THAT(each, is_sum_of(many, tenth, 1e-5));
}

TEST(SyclAccuracy, ATypeWithoutAKnownIdentityIsSummedInPairsToo) {
  using number = std::complex<float>;
  auto sum = shared<number>(1);
  sycl::queue()
      .parallel_for(many, sycl::reduction(sum.data(), sycl::plus<>()),
                    [](auto, auto& total) { total += number(tenth, 1); })
      .wait();
  EXPECT_THAT(double{sum[0].real()}, is_sum_of(many, tenth, 1e-5));
  EXPECT_EQ(sum[0].imag(), many);
}

TEST(SyclAccuracy, ASumOfNarrowNumbersIsRoundedOnce) {
  using sycl::ext::oneapi::bfloat16;
  constexpr std::size_t count = 409'600;
  static constexpr float eighth = 0.125F;
  sycl::queue queue;
  auto halves = shared<sycl::half>(1, 32);
  auto brains = shared<bfloat16>(1, 0);
  auto pairs = shared<sycl::half2>(1, sycl::half2(0));
  queue
      .parallel_for(sycl::nd_range<1>(count, 256),
                    sycl::reduction(halves.data(), sycl::plus<sycl::half>()),
                    sycl::reduction(brains.data(), sycl::plus<>()),
                    sycl::reduction(pairs.data(), sycl::plus<>()),
                    [](auto, auto& half, auto& brain, auto& pair) {
                      half += eighth;
                      brain += eighth;
                      pair += sycl::half2(eighth, -eighth);
                    })
      .wait();
  EXPECT_EQ(halves[0], 32 + (count * eighth));
  EXPECT_EQ(brains[0], count * eighth);
  EXPECT_EQ(pairs[0].y(), -(count * eighth));
}

TEST(SyclAccuracy, GroupAlgorithmsDoNotDriftEither) {
  constexpr std::size_t count = 1 << 20;
  auto values = shared<float>(count, tenth);
  auto results = shared<float>(2);
  sycl::queue()
      .parallel_for(sycl::nd_range<1>(256, 256),
                    [in = values.data(), out = results.data()](sycl::nd_item<1> item) {
                      const auto group = item.get_group();
                      const float all = sycl::joint_reduce(group, in, in + count, sycl::plus<>());
                      const float own = sycl::reduce_over_group(group, sycl::half(1),
                                                                sycl::half(2048), sycl::plus<>());
                      if (group.leader()) out[0] = all, out[1] = own;
                      sycl::joint_inclusive_scan(group, in, in + count, in, sycl::plus<>());
                    })
      .wait();
  EXPECT_THAT(double{results[0]}, is_sum_of(count, tenth, 1e-7));
  EXPECT_EQ(results[1], 2048 + 256);
  EXPECT_THAT(double{values[count / 3]}, is_sum_of((count / 3) + 1, tenth, 1e-7));
}

} // namespace
} // namespace quiesce::testing
