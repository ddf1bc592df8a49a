// The sizes and the timing that the SYCL program and its plain peers share.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace workload {

/// Doubles in each array of the triad and the dot product.
inline constexpr std::size_t stream_size = std::size_t{1} << 25;
inline constexpr std::size_t group_size = 256;
/// Barriers that each item passes in the test of their cost.
inline constexpr int barriers = 100;

template <class Work> double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of five runs, after one that warms up and lets a peer compile its kernel.
template <class Work> double typical_seconds(const Work& work) {
  work();
  std::array<double, 5> times{};
  for (double& each : times) each = seconds_of(work);
  std::sort(times.begin(), times.end());
  return times[2];
}

inline double stream_rate(int arrays, double seconds) {
  return arrays * static_cast<double>(stream_size * sizeof(double)) / seconds / 1e9;
}

inline void check(bool right) {
  if (right) return;
  std::fputs("the result is wrong\n", stderr);
  std::exit(1);
}

/// Prints the figure of the measurement that the one argument names.
inline int run(int argc, char** argv, const std::map<std::string, double (*)()>& measurements) {
  if (argc != 2 || measurements.count(argv[1]) == 0) return 2;
  std::printf("%f\n", measurements.at(argv[1])());
  return 0;
}

} // namespace workload
