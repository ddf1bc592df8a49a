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

} // namespace
} // namespace quiesce::testing
