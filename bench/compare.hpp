// Runs contenders in turn, round after round, and prints each one's median, spread and ratio.
// Taking turns makes a drift in the machine's speed hit all of them alike.
// It prints with printf because nvcc cannot compile fmt 9.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace quiesce::bench {

struct contender {
  std::string name;
  /// Does the work once and returns the figure, such as GFLOP/s or nanoseconds per task.
  std::function<double()> measure;
};

template <class Work> double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The first contender is ours; each other line ends with ours divided by theirs. One round of
/// warming up is discarded. Returns the medians.
inline std::vector<double> compare(const std::string& title, const char* unit,
                                   const std::vector<contender>& contenders, int rounds) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round <= rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const double figure = contenders[i].measure();
      if (round > 0) samples[i].push_back(figure);
    }
  }
  std::printf("%s (%s, median of %d)\n", title.c_str(), unit, rounds);
  std::vector<double> medians;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    medians.push_back(median(samples[i]));
    const auto [low, high] = std::ranges::minmax(samples[i]);
    std::printf("  %-34s%11.2f  [%.2f .. %.2f]", contenders[i].name.c_str(), medians[i], low, high);
    if (i > 0) std::printf("  ratio %.3f", medians[0] / medians[i]);
    std::printf("\n");
  }
  std::fflush(stdout);
  return medians;
}

} // namespace quiesce::bench
