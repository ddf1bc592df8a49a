// The launch of a kernel that the program has built with OpenCL itself, and its arguments.
#pragma once

#include <sycl/detail/memory/local_accessor.hpp>
#include <sycl/detail/queue/interop.hpp>
#include <sycl/detail/runtime/kernel_bundle.hpp>

namespace sycl::detail {

struct opencl_argument {
  enum class form { unset, plain, local, pointer, buffer };

  form is = form::unset;
  // NOLINTBEGIN(readability-redundant-member-init): so that a form names only its own.
  std::vector<std::byte> bytes{};
  std::size_t local_bytes = 0;
  /// Where a pointer points, or the whole of a buffer on the host.
  std::span<const std::byte> memory{};
  // NOLINTEND(readability-redundant-member-init)
};
using opencl_arguments = std::vector<opencl_argument>;

template <class T> opencl_argument opencl_argument_for(const T& value) {
  using enum opencl_argument::form;
  if constexpr (requires { value.is_placeholder(); }) {
    return {.is = buffer, .memory = whole_buffer_of(value)};
  } else if constexpr (requires { value.get_pointer(), value.byte_size(); }) {
    return {.is = local, .local_bytes = value.byte_size()};
  } else if constexpr (std::is_same_v<T, _cl_mem*>) {
    return opencl_argument_for(reinterpret_cast<std::uintptr_t>(value));
  } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    const void* const address = value;
    return {.is = pointer, .memory = {static_cast<const std::byte*>(address), 0}};
  } else {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel's argument is copied as plain bytes");
    const auto* const first = reinterpret_cast<const std::byte*>(std::addressof(value));
    return {.is = plain, .bytes = {first, first + sizeof(T)}};
  }
}

/// The body of its command. The sizes are by OpenCL's axes; local ones of 0 are left to the driver.
struct opencl_launch {
  std::shared_ptr<const opencl_kernel> kernel;
  std::shared_ptr<const opencl_arguments> arguments;
  unsigned dimensions;
  std::array<std::size_t, 3> global, local, offset;

  void operator()(const launch_context& in) const { kernel->enqueue(*this, *in.opencl); }
};

} // namespace sycl::detail
