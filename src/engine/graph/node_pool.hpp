// Memory for nodes, and for data's records and small contents. In the steady state a task costs no
// call to the allocator.
//
// One thread usually makes the nodes that others free, so each thread caches a few blocks of each
// size and trades whole batches with a depot that the process shares. Blocks are cut from slabs,
// and a slab goes back to the system when all of it is free.
#pragma once

#include <cstddef>

namespace quiesce::detail {

/// Larger blocks come from `operator new`.
inline constexpr std::size_t largest_pooled = 1024;

/// Aligned to a cache line. Throws `std::bad_alloc`.
void* allocate_node(std::size_t size);
void free_node(void* block, std::size_t size) noexcept;

} // namespace quiesce::detail
