// Asks the driver what kind of memory an address is in. A context must be current.
#pragma once

#include "engine/interfaces/backend.hpp"

namespace quiesce::cuda {

/// Whether the copy engines can do `what` alone. They refuse memory that is only partly locked.
bool is_direct(const detail::transfer& what) noexcept;

/// Throws `usage_error` unless all the bytes are memory of that device.
void require_device_memory(int ordinal, const void* first, std::size_t bytes);

} // namespace quiesce::cuda
