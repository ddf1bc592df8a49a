// How much host memory there is, and whether the system may refuse some.
#pragma once

#include <cstddef>

namespace quiesce::arrays {

/// Physical memory and swap. Some machines grow theirs on demand, so it is asked for again if it
/// seems to be less than `wanted`.
std::size_t host_capacity(std::size_t wanted) noexcept;

/// Whether a limit is set on the address space, or on what may be committed. Without one, Linux
/// refuses only what is absurdly large.
bool memory_is_rationed() noexcept;
bool could_allocate(std::size_t bytes) noexcept;

} // namespace quiesce::arrays
