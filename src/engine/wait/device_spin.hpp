// A thread that waits while a GPU works stays awake for a time, and so does the GPU's driver.
// Waking the two takes tens of microseconds, which is much of a short kernel.
#pragma once

#include "engine/wait/wait.hpp"

namespace quiesce::detail {

/// Returns when the target is reached, the time is up, no GPU has work, or the core is needed.
void spin_beside_devices(core& owner, const wait_request& request) noexcept;

} // namespace quiesce::detail
