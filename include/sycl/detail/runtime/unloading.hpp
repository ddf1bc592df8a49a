// Has `dlclose` wait for the commands that a library submits from its destructors.
#pragma once

#include <quiesce/detail/export.hpp>

namespace sycl::detail {

/// For the shared library that has the address. It does not wait at exit.
QUIESCE_API void before_unloading(const void* address) noexcept;

#if defined(__PIC__) && !defined(__PIE__) && !defined(__SYCL_DEVICE_ONLY__)
/// With a priority, it runs after the destructors of the library's globals, which may submit more.
[[gnu::destructor(101)]] static void at_unloading() {
  before_unloading(reinterpret_cast<const void*>(&at_unloading));
}
#endif

} // namespace sycl::detail
