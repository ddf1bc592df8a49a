// A recursive quicksort, beside OpenMP's tasks.
#include "compare.hpp"
#include "rows.hpp"

#include <quiesce/quiesce.hpp>

#include <fmt/format.h>
#include <omp.h>

#include <random>
#include <stdexcept>

namespace quiesce::bench {
namespace {

constexpr std::size_t leaf_size = 50;

struct halves {
  std::size_t below = 0;
  std::size_t above = 0;
};

/// Sorts a leaf, or partitions and returns how much is left to sort at each end. All contenders run
/// this code.
[[gnu::noinline]] halves sort_or_partition(std::span<int> values) {
  if (values.size() <= leaf_size) {
    std::ranges::sort(values);
    return {};
  }
  const int pivot = values[values.size() / 2];
  const auto rest = std::ranges::partition(values, [pivot](int each) { return each < pivot; });
  const auto above = std::ranges::partition(rest, [pivot](int each) { return each == pivot; });
  return {values.size() - rest.size(), above.size()};
}

void sort_with_tasks(runtime& rt, const data<int>& x) {
  rt.task(update(x)).run([&rt, x](std::span<int> values) {
    const auto [below, above] = sort_or_partition(values);
    if (below > 1) sort_with_tasks(rt, x.part(0, below));
    if (above > 1) sort_with_tasks(rt, x.part(values.size() - above, above));
  });
}

void sort_with_openmp(std::span<int> values) {
#pragma omp task
  {
    const halves left = sort_or_partition(values);
    if (left.below > 1) sort_with_openmp(values.first(left.below));
    if (left.above > 1) sort_with_openmp(values.last(left.above));
  }
}

} // namespace

void quicksort(const settings& given) {
  std::vector<int> input(2'000'000);
  std::mt19937 random(1);
  for (int& each : input) each = static_cast<int>(random() >> 1);
  std::vector<int> expected = input;
  std::ranges::sort(expected);
  const auto timed = [&](auto sort) {
    return [&, sort] {
      std::vector<int> values = input;
      const double seconds = seconds_of([&] { sort(std::span(values)); });
      if (values != expected) throw std::runtime_error("the result is not sorted");
      omp_pause_resource_all(omp_pause_soft); // Its threads would spin in the next turn.
      return seconds * 1e3;
    };
  };
  runtime rt({.threads = given.threads, .devices = "cpu"});
  const auto with_tasks = [&rt](std::span<int> values) { sort_with_tasks(rt, rt.borrow(values)); };
  const auto with_openmp = [&given](std::span<int> values) {
#pragma omp parallel num_threads(given.threads)
#pragma omp single
    sort_with_openmp(values);
  };
  compare(fmt::format("quicksort of 2M with leaves of {}, {} threads", leaf_size, given.threads),
          "ms", {{"Quiesce", timed(with_tasks)}, {"OpenMP tasks", timed(with_openmp)}},
          given.rounds);
}

} // namespace quiesce::bench
