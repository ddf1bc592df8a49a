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
template <class T, int Dimensions>
local_ptr<T> group_local_memory_for_overwrite(group<Dimensions> of) {
  static_assert(std::is_trivially_destructible_v<T>, "local memory runs no destructor");
  const sycl::detail::local_object found = sycl::detail::next_local_object(
      sycl::detail::group_access::member(of), sizeof(T), alignof(T));
  if (found.fresh) ::new (found.address) T;
  return static_cast<T*>(found.address);
}

template <class T, int Dimensions, class... Arguments>
local_ptr<T> group_local_memory(group<Dimensions> of, Arguments&&... arguments) {
  static_assert(std::is_trivially_destructible_v<T>, "local memory runs no destructor");
  const sycl::detail::local_object found = sycl::detail::next_local_object(
      sycl::detail::group_access::member(of), sizeof(T), alignof(T));
  if (found.fresh) ::new (found.address) T{std::forward<Arguments>(arguments)...};
  return static_cast<T*>(found.address);
}

} // namespace sycl::ext::oneapi
