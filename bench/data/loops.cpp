// The rows that have an OpenMP loop as their peer.
#include "compare.hpp"
#include "rows.hpp"

#include <quiesce/quiesce.hpp>

#include <fmt/format.h>
#include <omp.h>

#include <cstdint>
#include <stdexcept>

namespace quiesce::bench {
namespace {

using word = std::uint64_t;

/// A chain of dependent steps, about a nanosecond and a half each. All contenders run this code.
[[gnu::noinline]] word scramble(word value, std::size_t steps) {
  for (std::size_t i = 0; i < steps; ++i) value = (value ^ (value >> 29)) * 0x9e3779b97f4a7c15;
  return value;
}

void check(bool right) {
  if (!right) throw std::runtime_error("a result differs from the sequential one");
}

/// OpenMP's threads start before the clock does, and do not spin in the next contender's turn.
template <class Work> double openmp_seconds(int threads, const Work& work) {
  omp_set_num_threads(threads);
#pragma omp parallel
  scramble(1, 1);
  const double seconds = seconds_of(work);
  omp_pause_resource_all(omp_pause_soft);
  return seconds;
}

/// 1, 2, 4 and so on, then all.
std::vector<int> core_counts(int all) {
  std::vector<int> counts;
  for (int count = 1; count < all; count *= 2) counts.push_back(count);
  counts.push_back(all);
  return counts;
}

constexpr word terms = 10'000;

/// Returns the microseconds for each term of `reduce`.
double sum_terms(int threads, std::size_t steps, word expected, int rounds) {
  runtime rt({.threads = threads, .devices = "cpu"});
  const auto with_tasks = [&](auto access_to) {
    return [&, access_to] {
      const data<word> total = rt.make<word>(1);
      rt.acquire(write(total))[0] = 0;
      const double seconds = seconds_of([&] {
        for (word i = 0; i < terms; ++i) {
          rt.task(access_to(total)).run([=](std::span<word> x) { x[0] += scramble(i, steps); });
        }
        check(rt.acquire(read(total))[0] == expected);
      });
      return seconds * 1e6 / terms;
    };
  };
  const auto with_openmp = [&] {
    const double seconds = openmp_seconds(threads, [&] {
      word total = 0;
#pragma omp parallel for reduction(+ : total)
      for (word i = 0; i < terms; ++i) total += scramble(i, steps);
      check(total == expected);
    });
    return seconds * 1e6 / terms;
  };
  return compare(
             fmt::format("{} {} into one datum, threads: {}", terms,
                         steps == 0 ? "empty tasks" : "tasks that compute", threads),
             "us for each",
             {{"reduce", with_tasks([](const auto& x) { return reduce(x); })},
              {"reduce, in order", with_tasks([](const auto& x) { return reduce(x).in_order(); })},
              {"commute", with_tasks([](const auto& x) { return commute(x); })},
              {"update", with_tasks([](const auto& x) { return update(x); })},
              {"OpenMP reduction loop", with_openmp}},
             rounds)
      .front();
}

/// `repeats` loops over `count` indices, one after another.
void run_loops(const settings& given, std::size_t repeats, std::size_t count, bool uneven) {
  const auto element = [=](std::size_t i) { return scramble(i, uneven ? 64 * i / count : 32); };
  std::vector<word> expected(count);
  for (std::size_t i = 0; i < count; ++i) expected[i] = element(i);
  std::vector<word> results(count);
  const auto checked = [&](double seconds) {
    check(results == expected);
    std::ranges::fill(results, 0);
    return seconds * 1e6 / static_cast<double>(repeats);
  };

  runtime rt({.threads = given.threads, .devices = "cpu"});
  const auto ours = [&] {
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
      parallel_for(count, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) results[i] = element(i);
      });
    }
  };
  const auto with_openmp = [&](omp_sched_t schedule) {
    return [&, schedule] {
      omp_set_schedule(schedule, 0);
      return checked(openmp_seconds(given.threads, [&] {
        for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
#pragma omp parallel for schedule(runtime)
          for (std::size_t i = 0; i < count; ++i) results[i] = element(i);
        }
      }));
    };
  };
  compare(
      fmt::format("a loop of {} {} iterations, threads: {}", count, uneven ? "uneven" : "even",
                  given.threads),
      "us",
      {{"parallel_for", [&] { return checked(seconds_of([&] { rt.task().run(ours).wait(); })); }},
       {"OpenMP, static", with_openmp(omp_sched_static)},
       {"OpenMP, guided", with_openmp(omp_sched_guided)}},
      given.rounds);
}

} // namespace

void reductions(const settings& given) {
  for (const std::size_t steps : {12'000, 0}) {
    word expected = 0;
    for (word i = 0; i < terms; ++i) expected += scramble(i, steps);
    double on_one = 0;
    for (const int threads : core_counts(given.threads)) {
      const double each = sum_terms(threads, steps, expected, given.rounds);
      if (threads == 1) on_one = each;
      if (threads > 1) fmt::print("  reduce is {:.2f} times as fast as on 1\n", on_one / each);
    }
  }
}

void loop(const settings& given) {
  run_loops(given, 1000, 1000, false);
  run_loops(given, 100, 10'000, false);
  run_loops(given, 2, 1'000'000, false);
  run_loops(given, 2, 1'000'000, true);
}

} // namespace quiesce::bench
