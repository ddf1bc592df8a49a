#include "engine/wait/device_spin.hpp"

#include "engine/device/device_set.hpp"
#include "engine/graph/context.hpp"

namespace quiesce::detail {

void spin_beside_devices(core& owner, const wait_request& request) noexcept {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds longest{2};
  device_set& devices = *owner.devices;
  const clock::time_point give_up =
      std::min(clock::now() + longest, request.deadline.value_or(clock::time_point::max()));
  const auto is_worth_it = [&] {
    const int drivers = devices.working_gpus();
    return drivers > 0 && owner.workers.busy_threads() + drivers + devices.spinning_waiters <=
                              owner.workers.cores();
  };
  ++devices.spinning_waiters;
  while (!reached(request.target) && is_worth_it() && clock::now() < give_up) {
    for (int i = 0; i < 64 && !reached(request.target); ++i) cpu_pause();
  }
  --devices.spinning_waiters;
}

} // namespace quiesce::detail
