// The fence, and the atomic operations of the device that this pass of the compiler is for.
#pragma once

#ifdef __SPIRV__
#include <sycl/detail/spirv/atomics.hpp>
#elif defined(__SYCL_DEVICE_ONLY__)
#include <sycl/detail/gpu/atomics.hpp>
#else
#include <sycl/detail/cpu/atomics.hpp>
#endif

namespace sycl {

inline void atomic_fence(memory_order order, memory_scope scope) noexcept {
  detail::atomics::fence(order, scope);
}

} // namespace sycl
