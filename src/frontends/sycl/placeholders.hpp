// Lets `handler::require` find the buffer of a placeholder accessor, which holds only a number.
#pragma once

#include <sycl/detail/memory/accessor.hpp>

#include <atomic>

namespace sycl::detail {

/// Whether the process has ever made a placeholder accessor.
inline constinit std::atomic<bool> has_placeholders{false};
/// Null if the buffer has gone.
std::shared_ptr<buffer_state> find_buffer(std::uint64_t number);
/// For the destructor of a buffer that `register_buffer` has given that number.
void unregister_buffer(std::uint64_t number);

} // namespace sycl::detail
