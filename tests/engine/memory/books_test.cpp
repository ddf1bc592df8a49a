// The parts of memory management that have no threads, each against a simple model.
#include "engine/api/backends.hpp"
#include "engine/graph/loan_registry.hpp"
#include "engine/memory/block_pool.hpp"
#include "engine/memory/coherence.hpp"
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <random>
#include <set>

namespace quiesce::testing {
namespace {

using detail::coherence;

TEST(Coherence, AValidPlaceAlwaysHoldsTheLatestVersion) {
  constexpr std::size_t places = 4;
  std::mt19937 random(1);
  coherence state(true);
  std::array<int, places> held{1, 0, 0, 0};
  int latest = 1;
  std::vector<coherence::move> moving;
  for (int turn = 0; turn < 200000; ++turn) {
    const std::size_t index = random() % places;
    const int place = static_cast<int>(index);
    const auto choice = random() % 4;
    if (choice == 0) {
      const auto step = state.next_move(place);
      ASSERT_TRUE(step || state.valid(place) || !moving.empty()) << "it would never arrive";
      if (!step) continue;
      state.begin(*step);
      moving.push_back(*step);
    } else if (choice == 1 && !moving.empty()) {
      std::swap(moving[random() % moving.size()], moving.back());
      const coherence::move step = moving.back();
      moving.pop_back();
      const bool succeeded = random() % 8 != 0;
      held[static_cast<std::size_t>(step.to)] =
          succeeded ? held[static_cast<std::size_t>(step.from)] : 0;
      state.finish(step, succeeded);
    } else if (choice == 2 && !state.moving()) {
      held[index] = ++latest;
      state.overwrite(place);
    } else if (choice == 3 && place != detail::host_memory_node && state.can_drop(place)) {
      held[index] = 0;
      state.drop(place);
    }
    ASSERT_EQ(state.moving(), !moving.empty());
    ASSERT_TRUE(state.exists());
    for (std::size_t i = 0; i < places; ++i) {
      ASSERT_TRUE(!state.valid(static_cast<int>(i)) || held[i] == latest) << turn;
    }
  }
}

class BlockPool : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  void TearDown() override {
    trim();
    EXPECT_EQ(machine.allocated, 0);
  }
  void trim() {
    for (void* const arena : pool.take_empty_arenas())
      choice.devices[0].implementation->free(arena);
  }

  sim::machine machine;
  detail::device_choice choice =
      detail::choose_devices(detail::backend_families(), "sim:0", "test");
  detail::block_pool pool{*choice.devices[0].implementation};
};

TEST_F(BlockPool, BlocksNeverOverlapOrPassTheLimit) {
  pool.set_limit(200000);
  std::mt19937 random(2);
  std::map<char*, std::size_t> live;
  for (int turn = 0; turn < 20000; ++turn) {
    if (random() % 2 == 0 && !live.empty()) {
      const auto gone =
          live.extract(std::next(live.begin(), static_cast<long>(random() % live.size())));
      pool.free(gone.key(), gone.mapped());
      continue;
    }
    const std::array<std::size_t, 2> sizes{1 + (random() % 60000), 1 + (random() % 900)};
    std::array<void*, 2> addresses{};
    if (live.empty()) trim();
    const std::size_t before = pool.used();
    if (!pool.allocate(sizes, addresses)) {
      ASSERT_FALSE(live.empty());
      ASSERT_EQ(pool.used(), before);
      continue;
    }
    for (std::size_t i = 0; i < 2; ++i) {
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(addresses[i]) % 256, 0);
      ASSERT_TRUE(live.emplace(static_cast<char*>(addresses[i]), sizes[i]).second);
    }
    const char* end = nullptr;
    for (const auto& [first, size] : live) ASSERT_LE(std::exchange(end, first + size), first);
    ASSERT_LE(pool.used(), 200000);
    ASSERT_LE(machine.allocated, 200000 + 65536);
  }
  for (const auto& [first, size] : live) pool.free(first, size);
  EXPECT_EQ(pool.used(), 0);
}

TEST_F(BlockPool, AnUnusedPoolGivesItsWholeLimitAndReusesIt) {
  pool.set_limit(60003);
  const std::array<std::size_t, 3> sizes{20001, 20001, 20001};
  std::array<void*, 3> addresses{};
  for (int round = 0; round < 10; ++round) {
    ASSERT_TRUE(pool.allocate(sizes, addresses));
    for (void* const address : addresses) pool.free(address, 20001);
  }
  EXPECT_EQ(machine.allocations, 1);
}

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
