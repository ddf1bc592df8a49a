// Copies and fills on a GPU.
#pragma once

#include "frontends/sycl/gpu/api.hpp"

#include <sycl/detail/memory/transfer.hpp>

#include <quiesce/runtime.hpp>

namespace sycl::detail {

enum class memory_kind { pageable, pinned, device, shared };

memory_kind kind_of_memory(const void* address);

void enqueue_copy(const byte_block& to, const byte_block& from, cuda::context& gpu);
/// Whether such a fill needs nothing from the host.
bool fills_by_words(const byte_block& to, std::span<const std::byte> pattern) noexcept;
void enqueue_fill(const byte_block& to, std::span<const std::byte> pattern, cuda::context& gpu);
/// It does nothing unless the block is shared memory.
void enqueue_prefetch(const byte_block& block, cuda::context& gpu);

} // namespace sycl::detail
