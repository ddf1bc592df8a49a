// The oneAPI extensions for kernels.
#pragma once

#include <sycl/detail/kernel/functional.hpp>
#include <sycl/detail/kernel/group.hpp>

#include <cstdio>

namespace sycl::ext::oneapi {

using sycl::bit_and;
using sycl::bit_or;
using sycl::bit_xor;
using sycl::maximum;
using sycl::minimum;
using sycl::multiplies;
using sycl::plus;
using sycl::sub_group;

namespace experimental {

using std::printf;

} // namespace experimental

/// An object for the whole work-group, whose items all make the same calls in the same order.
/// `Site` tells the calls apart, for a GPU's compiler to lay the objects out.
template <class T, int Dimensions, class Site = decltype([] {})>
local_ptr<T> group_local_memory_for_overwrite(group<Dimensions> of) {
  static_assert(std::is_trivially_destructible_v<T>, "local memory runs no destructor");
  return sycl::detail::group_object<T, Site, !std::is_trivially_default_constructible_v<T>>(
      sycl::detail::group_access::member(of), [](void* room) { ::new (room) T; });
}

template <class T, int Dimensions, class... Arguments, class Site = decltype([] {})>
local_ptr<T> group_local_memory(group<Dimensions> of, Arguments&&... arguments) {
  static_assert(std::is_trivially_destructible_v<T>, "local memory runs no destructor");
  return sycl::detail::group_object<T, Site, true>(
      sycl::detail::group_access::member(of),
      [&](void* room) { ::new (room) T{std::forward<Arguments>(arguments)...}; });
}

} // namespace sycl::ext::oneapi
