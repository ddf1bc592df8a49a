// Which loans overlap, against comparing every byte.
#include "engine/graph/loan_registry.hpp"
#include "support/checks.hpp"

#include <random>
#include <set>

namespace quiesce::testing {
namespace {

TEST(Regions, OverlapAgreesWithComparingEveryByte) {
  std::mt19937 random(3);
  const auto make = [&random](std::size_t pitch) {
    return detail::region{1000 + (random() % 40), 1 + (random() % pitch), 1 + (random() % 5),
                          pitch};
  };
  const auto bytes_of = [](const detail::region& area) {
    std::set<std::uintptr_t> bytes;
    for (std::size_t i = 0; i < area.columns * area.width; ++i) {
      bytes.insert(area.first + (i / area.width * area.pitch) + (i % area.width));
    }
    return bytes;
  };
  for (int turn = 0; turn < 20000; ++turn) {
    const detail::region a = make(1 + (random() % 12));
    const detail::region b = make(turn % 2 == 0 ? a.pitch : 1 + (random() % 12));
    const auto in_a = bytes_of(a);
    const bool shared =
        std::ranges::any_of(bytes_of(b), [&](auto byte) { return in_a.contains(byte); });
    ASSERT_EQ(detail::overlap(a, b), shared) << turn;
  }
}

TEST(Regions, TheIndexFindsExactlyThoseThatOverlap) {
  std::mt19937 random(4);
  const auto make = [&random] {
    const std::size_t pitch = std::array{7, 16, 32, 64, 100}[random() % 5];
    return detail::region{1 + (random() % 3000), 1 + (random() % (random() % 4 == 0 ? pitch : 4)),
                          1 + (random() % 30), pitch};
  };
  std::vector<detail::region> all(300);
  detail::region_index<const detail::region*> index;
  for (detail::region& each : all) index.add(each = make(), &each, &each);
  for (int turn = 0; turn < 1000; ++turn) {
    detail::region& moved = all[random() % all.size()];
    index.remove(moved, &moved);
    moved = make();
    std::multiset<const detail::region*> found;
    index.for_each_overlap(moved, [&found](auto* each) { return found.insert(each), true; });
    std::multiset<const detail::region*> expected;
    for (const detail::region& each : all) {
      if (&each != &moved && overlap(each, moved)) expected.insert(&each);
    }
    ASSERT_EQ(found, expected) << turn;
    index.add(moved, &moved, &moved);
  }
}

} // namespace
} // namespace quiesce::testing
