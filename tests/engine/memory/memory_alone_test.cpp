// The directory on the graph alone. It only orders copies, so the test makes them.
#include "engine/graph/dispatch.hpp"
#include "engine/memory/directory.hpp"
#include "support/bare_graph.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>

namespace quiesce::detail {
namespace {

using namespace quiesce::testing;

/// Has memory, and can do nothing with it.
class memory_only final : public backend {
public:
  void* allocate(std::size_t bytes) override { return std::aligned_alloc(256, bytes); }
  void free(void* address) noexcept override { std::free(address); }

  std::size_t enter() override { unexpected(); }
  bool pin(const void* /*first*/, std::size_t /*bytes*/) noexcept override { return false; }
  void unpin(const void* /*first*/) noexcept override {}
  std::unique_ptr<device_event> copy(const transfer& /*what*/) override { unexpected(); }
  void launch(const launch_request& /*request*/) override { unexpected(); }
  std::unique_ptr<device_event> mark(std::size_t /*stream*/, bool /*timed*/) override {
    unexpected();
  }
  void wait(std::size_t /*stream*/, device_event& /*point*/) override { unexpected(); }
  double seconds_between(device_event& /*start*/, device_event& /*end*/) override { unexpected(); }
  void drain() noexcept override {}

private:
  [[noreturn]] static void unexpected() { throw std::logic_error("the directory used the device"); }
};

constexpr int gpu = 1;
constexpr std::size_t size = 4096;

std::size_t make_copies(directory& memory) {
  const std::vector<copy_order> orders = std::exchange(memory.on(gpu).orders, {});
  for (const copy_order& each : orders) {
    const transfer& what = each.what;
    std::memcpy(what.to_device ? what.device : what.host, what.to_device ? what.host : what.device,
                what.bytes());
    memory.finish_copy(each, true);
  }
  return orders.size();
}

TEST(MemoryAlone, AChangedCopyIsWrittenBackBeforeItsRoomIsTaken) {
  memory_only device;
  directory memory;
  memory.add_device(device, size);
  memory.on(gpu).pool.set_limit(size);
  const auto owner = make_context();
  const auto x = make_bytes(owner, size);
  const auto y = make_bytes(owner, size);
  auto* const on_host = static_cast<char*>(host_buffer(*x).data);
  std::memset(on_host, 1, size);

  const handle<node> changes_x = make_task(*owner, {{x, mode::update}});
  ASSERT_EQ(memory.reserve(*changes_x, gpu, 0), reservation::made);
  EXPECT_FALSE(memory.fetch_inputs(*changes_x, gpu));
  EXPECT_EQ(make_copies(memory), 1U);
  ASSERT_TRUE(memory.fetch_inputs(*changes_x, gpu));
  buffer on_device{};
  memory.begin_use(*changes_x, gpu, &on_device);
  ++static_cast<char*>(on_device.data)[7];

  const handle<node> writes_y = make_task(*owner, {{y, mode::write}});
  EXPECT_EQ(memory.reserve(*writes_y, gpu, 0), reservation::no_room);
  memory.release(*changes_x, gpu, true);
  EXPECT_EQ(memory.reserve(*writes_y, gpu, 0), reservation::later);
  EXPECT_EQ(on_host[7], 1);
  EXPECT_EQ(make_copies(memory), 1U);
  EXPECT_EQ(on_host[7], 2);
  ASSERT_EQ(memory.reserve(*writes_y, gpu, 0), reservation::made);

  memory.release(*writes_y, gpu, false);
  EXPECT_TRUE(memory.vacate(gpu, false));
  for (void* const arena : memory.on(gpu).pool.take_empty_arenas()) device.free(arena);
}

} // namespace

// Nothing here is held back for memory, so nothing calls upwards in these ways.
void dispatch_submitted(ready_list& /*ready*/, context& /*owner*/) noexcept { std::abort(); }
void resume_on_host(node& /*subject*/, ready_list& /*ready*/) noexcept { std::abort(); }

} // namespace quiesce::detail
