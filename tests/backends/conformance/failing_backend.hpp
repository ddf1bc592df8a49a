// Wraps a real back end, and makes one of its calls fail.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

namespace quiesce::testing {

/// While it lives, runtimes can name the device `failing:0`, which is `real` behind the wrapper.
struct fault_plan {
  enum class manner : std::uint8_t {
    /// That call throws `device_error`.
    once,
    /// So do all later ones.
    from_then_on,
    /// Only the requests for memory are counted, and that one finds no room.
    no_room
  };

  /// Calls are counted from 1.
  fault_plan(std::string real, std::uint64_t failing_call, manner how);
  fault_plan(const fault_plan&) = delete;
  ~fault_plan();

  const std::string real;
  const std::uint64_t failing_call;
  const manner how;

  std::atomic<std::uint64_t> calls{0};
  /// Back ends, arenas, blocks and events that have not been given back.
  std::atomic<int> outstanding{0};
};

} // namespace quiesce::testing
