// How a group goes through a range on a GPU or an OpenCL device, whose collectives differ.
#pragma once

#ifdef __SPIRV__
#include <sycl/detail/spirv/collectives.hpp>
#else
#include <sycl/detail/gpu/collectives.hpp>
#endif

#pragma clang force_cuda_host_device begin
namespace sycl::detail {

namespace gpu {

inline unsigned rank_of(group_member self) noexcept {
  return self.whole_group ? self.index : self.index % sub_group_size;
}
inline unsigned members(group_member self) noexcept {
  return self.whole_group ? threads_in_block() : sub_group_team(self.index).size;
}

} // namespace gpu

template <class Visit> void distribute(group_member self, std::size_t count, Visit visit) {
  barrier(self);
  for (std::size_t i = gpu::rank_of(self); i < count; i += gpu::members(self)) visit(i);
  barrier(self);
}

template <fold Kind, class T, class Op, class Get, class Put>
T fold_range(group_member self, std::size_t count, T sum, Op op, Get get, Put put) {
  const std::size_t own = gpu::rank_of(self);
  const std::size_t all = gpu::members(self);
  barrier(self);
  // Items past the end bring a value that only later items see.
  for (std::size_t base = 0; base < count; base += Kind == fold::total ? count : all) {
    const bool takes_part = base + own < count;
    T x = takes_part ? static_cast<T>(get(base + own)) : sum;
    if constexpr (Kind == fold::total) {
      for (std::size_t i = own + all; i < count; i += all) x = static_cast<T>(op(x, get(i)));
    }
    const T before = fold_items<fold::exclusive>(self, x, &sum, op);
    const T with_own = static_cast<T>(op(before, x));
    if constexpr (Kind != fold::total) {
      if (takes_part) put(base + own, Kind == fold::inclusive ? with_own : before);
    }
    sum = value_from(self, with_own, std::min(all, count - base) - 1);
  }
  barrier(self);
  return sum;
}

} // namespace sycl::detail
#pragma clang force_cuda_host_device end
