// Where workers go, on hwloc's synthetic machines.
#include "base/host/affinity.hpp"
#include "engine/schedule/worker_layout.hpp"
#include "support/bare_graph.hpp"
#include "support/checks.hpp"
#include "support/random_graph.hpp"

#include <latch>
#include <numeric>

namespace quiesce::testing {
namespace {

using ::testing::ElementsAre;

/// Processors 0 and 1 share a core, 0 to 3 a cache, 0 to 7 a node, and 0 to 15 a package.
constexpr const char* large_machine = "package:2 group:2 [numa] l3:2 core:2 pu:2";

std::vector<int> numbers(int first, int count) {
  std::vector<int> all(static_cast<std::size_t>(count));
  std::iota(all.begin(), all.end(), first);
  return all;
}

detail::worker_layout layout_on(const char* machine, const std::vector<int>& allowed, int workers) {
  return detail::lay_out_workers(host::find_processors(machine), allowed, workers);
}

std::vector<int> processors_of(const detail::worker_layout& layout) {
  std::vector<int> all;
  all.reserve(layout.places.size());
  for (const detail::worker_place& each : layout.places) all.push_back(each.processor);
  return all;
}

TEST(WorkerLayout, EachCoreGetsAWorkerBeforeAnyGetsASecond) {
  const detail::worker_layout layout = layout_on(large_machine, numbers(0, 32), 18);
  EXPECT_THAT(processors_of(layout),
              ElementsAre(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 1, 3));
  EXPECT_THAT(layout.domains,
              ElementsAre(numbers(0, 8), numbers(8, 8), numbers(16, 8), numbers(24, 8)));
  for (const detail::worker_place& each : layout.places) EXPECT_EQ(each.domain, each.processor / 8);
}

TEST(WorkerLayout, AWorkerStealsFromItsCoreThenItsCacheItsNodeAndItsPackage) {
  const detail::worker_layout layout = layout_on(large_machine, numbers(0, 32), 32);
  ASSERT_EQ(layout.places.size(), 32);
  for (const detail::worker_place& thief : layout.places) {
    // On this machine the highest bit in which two numbers differ is their distance.
    std::vector<int> distances;
    distances.reserve(thief.victims.size());
    for (const std::size_t victim : thief.victims)
      distances.push_back(
          int(std::bit_width(unsigned(thief.processor ^ layout.places[victim].processor))));
    EXPECT_TRUE(std::ranges::is_sorted(distances));
    EXPECT_EQ(std::set(thief.victims.begin(), thief.victims.end()).size(), 31);
    EXPECT_EQ(distances.front(), 1);
    EXPECT_EQ(thief.neighbours, 7);
  }
}

TEST(WorkerLayout, StaysWithinTheLaunchersBinding) {
  const detail::worker_layout layout = layout_on(large_machine, {6, 7, 8, 10}, 4);
  EXPECT_THAT(processors_of(layout), ElementsAre(6, 8, 10, 7));
  EXPECT_THAT(layout.domains, ElementsAre(ElementsAre(6, 7), ElementsAre(8, 10)));
}

TEST(WorkerLayout, LeavesASharedOrUniformMachineToTheKernel) {
  EXPECT_TRUE(layout_on(large_machine, numbers(0, 32), 15).places.empty());
  EXPECT_TRUE(layout_on(large_machine, numbers(4, 4), 4).places.empty());
  EXPECT_TRUE(layout_on("l3:1 core:16 pu:2", numbers(0, 32), 32).places.empty());
  EXPECT_TRUE(layout_on("no machine at all", numbers(0, 32), 32).places.empty());
  EXPECT_EQ(layout_on("l3:4 core:4 pu:1", numbers(0, 16), 16).places.size(), 16);
}

TEST(WorkerLayout, ATaskGoesWhereMostOfItsDataIsAndWritesCountTwice) {
  const auto owner = make_context();
  const auto in_domain = [&owner](int domain, std::size_t kibibytes) {
    auto made = make_bytes(owner, kibibytes << 10);
    made->domain = static_cast<std::int8_t>(domain);
    return made;
  };
  const auto a = in_domain(0, 300);
  const auto b = in_domain(2, 200);
  const auto small = in_domain(1, 8);
  const auto untouched = in_domain(detail::no_domain, 4000);
  using enum detail::mode;
  EXPECT_EQ(domain_of_data(*make_task(*owner, {{a, read}, {b, read}, {untouched, write}})), 0);
  EXPECT_EQ(domain_of_data(*make_task(*owner, {{a, read}, {b, update}})), 2);
  EXPECT_EQ(domain_of_data(*make_task(*owner, {{small, update}})), detail::no_domain);
}

TEST(WorkerLayout, WorkersKeepToTheirNodesAndRandomProgramsMatch) {
  const std::vector<int> allowed = detail::affinity().cores();
  if (allowed.size() < 2) GTEST_SKIP() << "not applicable: one core has no layout";
  // Each of this machine's processors is a node.
  setenv("HWLOC_SYNTHETIC", ("numa:" + std::to_string(allowed.back() + 1) + " pu:1").c_str(), 1);
  checked_runtime rt{{.threads = static_cast<int>(allowed.size())}};
  unsetenv("HWLOC_SYNTHETIC");

  std::latch all_running(std::ssize(allowed));
  std::vector<int> found(allowed.size());
  for (int& each : found) {
    rt.task().run([&] {
      const std::vector<int> own = detail::affinity().cores();
      each = own.size() == 1 ? own[0] : -1;
      all_running.arrive_and_wait();
    });
  }
  rt.wait();
  EXPECT_THAT(found, ::testing::UnorderedElementsAreArray(allowed));
  EXPECT_EQ(detail::affinity().cores(), allowed);
  for (std::uint64_t seed = 0; seed < 2; ++seed)
    EXPECT_EQ(run_random_graph(rt, seed, {.tasks = 100, .largest = 20'000}), "");
}

TEST(WorkerLayout, AThreadThatSomebodyElseHasBoundIsLeftThere) {
  const std::vector<int> allowed = detail::affinity().cores();
  if (allowed.size() < 2) GTEST_SKIP() << "not applicable: one core has no layout";
  std::jthread([&allowed] {
    detail::thread_binding ours;
    ours.move_to(allowed[0], allowed);
    EXPECT_EQ(detail::affinity().cores(), allowed);
    detail::thread_binding().move_to(allowed[1], {});
    ours.move_to(allowed[0], allowed);
    EXPECT_THAT(detail::affinity().cores(), ElementsAre(allowed[1]));
  });
}

} // namespace
} // namespace quiesce::testing
