// The pool of device memory, against a simple model.
#include "engine/api/backends.hpp"
#include "engine/memory/block_pool.hpp"
#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <random>

namespace quiesce::testing {
namespace {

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

} // namespace
} // namespace quiesce::testing
