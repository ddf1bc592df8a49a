// Tells the library how to find a GPU's copy of a `device_global`. quiesce-c++ --gpu inserts the
// macro into the variable's declaration, and a call of the function after it.
#pragma once

#include <sycl/detail/queue/queue.hpp>

#if defined(__SYCL_DEVICE_ONLY__) && !defined(__SPIRV__)
#define QUIESCE_DETAIL_SYCL_ON_GPU __attribute__((device))
#elif defined(QUIESCE_DETAIL_SYCL_GPU) || defined(__SPIRV__)
#define QUIESCE_DETAIL_SYCL_ON_GPU
#endif

namespace sycl::detail {

/// Submits a kernel that stores the address at `found`.
using global_locator = void (*)(queue& on, const void** found);

QUIESCE_API bool add_device_global(const void* on_host, global_locator locate);

template <auto& Variable> struct locate_device_global {
  const void** found;

  void operator()() const { *found = &Variable; }
};

template <auto& Variable> bool list_device_global() {
  return add_device_global(&Variable, [](queue& on, const void** found) {
    on.single_task(locate_device_global<Variable>{found});
  });
}

} // namespace sycl::detail
