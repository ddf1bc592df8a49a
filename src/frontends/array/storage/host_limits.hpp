// How much host memory there is, and whether the system may refuse some.
#pragma once

#include "base/host/address_space.hpp"

#include <cstddef>

namespace quiesce::arrays {

/// Physical memory and swap. Some machines grow theirs on demand, so it is asked for again if it
/// seems to be less than `wanted`.
std::size_t host_capacity(std::size_t wanted) noexcept;

using host::memory_is_rationed;

} // namespace quiesce::arrays
