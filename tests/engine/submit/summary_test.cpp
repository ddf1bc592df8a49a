// Many reads of an array that has many parts.
#include "engine/graph/node.hpp"
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <numeric>
#include <random>

namespace quiesce::testing {
namespace {

constexpr std::size_t summary_parts = 40;

event set_part(runtime& rt, const data<int>& part, int value) {
  return rt.task(write(part)).run([value](std::span<int> x) { x[0] = value; });
}

std::size_t uses_of(const event& task) { return detail::internals::state(task)->use_count; }

/// Submits reads of all of `x` until one costs a single use.
void read_until_summarised(runtime& rt, const data<int>& x, const event& after = {}) {
  for (int reads = 0; uses_of(rt.task(read(x)).after(after).run(nothing)) > 1; ++reads)
    ASSERT_LT(reads, 20);
}

TEST(Summary, AddsNoDependencyAndAWriterWaitsForAllTheReaders) {
  checked_runtime rt;
  const data<int> x = rt.make<int>(summary_parts);
  const std::vector<data<int>> parts = x.split(summary_parts);
  for (const data<int>& each : parts) set_part(rt, each, 1);
  promise slow_part(rt);
  rt.task(update(parts[3])).after(slow_part.event()).run(nothing);
  read_until_summarised(rt, x);
  promise slow_reader(rt);
  int seen = 0;
  rt.task(read(x)).after(slow_reader.event()).run([&seen](auto all) { seen = all[5]; });
  EXPECT_EQ(value_of(rt, parts[4]), 1);
  const event writer = set_part(rt, parts[5], 2);
  slow_part.complete();
  EXPECT_TRUE(stays_pending(writer));
  slow_reader.complete();
  rt.wait();
  EXPECT_EQ(seen, 1);
}

/// Mostly reads of wide areas, each checked against a sequential run, poison included.
void run_wide_reads(runtime& rt, const data<int>& x, std::uint64_t seed, bool fails,
                    std::size_t& summarised) {
  std::mt19937_64 random(seed);
  const std::vector<data<int>> parts = x.split(summary_parts);
  std::vector<std::optional<int>> expected(summary_parts, 0);
  for (const data<int>& each : parts) set_part(rt, each, 0);
  std::vector<std::pair<event, bool>> outcomes;
  for (int step = 1; step < 400; ++step) {
    const std::size_t i = random() % summary_parts;
    const std::uint64_t choice = random() % 100;
    if (choice < 3) {
      set_part(rt, parts[i], *(expected[i] = step));
    } else if (choice < 5 && expected[i]) {
      rt.task(reduce(parts[i])).run([](auto part) { part[0] += 7; });
      *expected[i] += 7;
    } else if (choice == 5 && fails) {
      outcomes.emplace_back(rt.task(write(parts[i])).run(throw_planted), false);
      expected[i].reset();
    } else {
      const std::size_t first = choice < 50 ? 0 : choice < 75 ? 3 : 20;
      const std::size_t count = choice < 50 ? summary_parts : 20;
      const std::vector wanted(expected.begin() + long(first),
                               expected.begin() + long(first + count));
      const auto check = [wanted](auto found) {
        EXPECT_EQ(std::vector<std::optional<int>>(found.data(), found.data() + found.size()),
                  wanted);
      };
      const data<int> area = first == 0 && step % 2 == 0 ? x : x.part(first, count);
      const bool on_device = rt.devices().size() > 1 && step % 3 == 0;
      const event task = on_device ? sim::with_kernel(rt.task(read(area)), check).submit()
                                   : rt.task(read(area)).run(check);
      summarised += uses_of(task) == 1 ? 1 : 0;
      outcomes.emplace_back(task, std::ranges::count(wanted, std::optional<int>()) == 0);
    }
  }
  for (const auto& [task, succeeds] : fails ? outcomes : decltype(outcomes){}) {
    if (succeeds)
      task.wait();
    else
      EXPECT_THROW(task.wait(), planted_error);
  }
}

TEST(Summary, RandomProgramsMatchASequentialRunAlsoAmongChildren) {
  std::size_t summarised = 0;
  for (std::uint64_t seed = 0; seed < 16 && !HasFailure(); ++seed) {
    sim::machine machine;
    machine.seed = seed;
    checked_runtime rt{{.threads = 3, .devices = seed % 2 == 0 ? "cpu" : "cpu,sim:0"}};
    const data<int> x = rt.make<int>(summary_parts);
    if (seed % 4 < 2) {
      run_wide_reads(rt, x, seed, seed % 8 < 4, summarised);
    } else {
      rt.task(write(x)).run([&, x](auto) { run_wide_reads(rt, x, seed, false, summarised); });
    }
    rt.task(write(x)).run([](std::span<int> all) { std::ranges::fill(all, -1); });
    rt.wait();
  }
  EXPECT_GT(summarised, 1000);
}

} // namespace
} // namespace quiesce::testing
