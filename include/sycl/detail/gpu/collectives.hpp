// What the items of a group do together on a GPU. cpu/collectives.hpp says what each function does.
#pragma once

#include <sycl/detail/common/work_group.hpp>
#include <sycl/detail/gpu/warp.hpp>

#include <algorithm>
#include <new>

#pragma clang force_cuda_host_device begin
namespace sycl::detail {

namespace gpu {

using sub_group_team = team<sub_group_size>;

/// The launch's dynamic shared memory.
extern __attribute__((shared))
__attribute__((aligned(max_gpu_local_alignment))) std::byte accessor_memory[];

/// Static shared memory: one piece for each set of arguments.
template <std::size_t Bytes, std::size_t Alignment, class Site = void>
void* shared_bytes() noexcept {
  alignas(Alignment) static __attribute__((shared)) std::byte room[Bytes];
  return room;
}

inline unsigned own_place(group_member self) noexcept {
  return self.whole_group ? self.index : self.index % sub_group_size;
}
inline unsigned members(group_member self) noexcept {
  return self.whole_group ? threads_in_block() : sub_group_team(self.index).size;
}

/// Finishes a fold, given the team's scan and the fold of all that comes before the team, if any.
template <fold Kind, class T, class Team, class Op>
T after(const Team& own, const T& scan, bool has_before, const T& before, Op& op) {
  if constexpr (Kind == fold::exclusive) {
    const T earlier = own.shuffle(scan, own.lane == 0 ? 0 : own.lane - 1);
    return own.lane == 0 ? before : static_cast<T>(op(before, earlier));
  } else {
    const T part = Kind == fold::total ? own.shuffle(scan, own.size - 1) : scan;
    return has_before ? static_cast<T>(op(before, part)) : part;
  }
}

} // namespace gpu

inline std::byte* group_memory() noexcept { return gpu::accessor_memory; }

inline void barrier(group_member self) {
  self.whole_group ? __syncthreads() : __nvvm_bar_warp_sync(gpu::sub_group_team(self.index).mask());
}

template <class T, class Site, bool Writes, class Make>
T* group_object(group_member self, Make make) {
  void* const room = gpu::shared_bytes<sizeof(T), std::max<std::size_t>(alignof(T), 16), Site>();
  if constexpr (Writes) {
    if (self.index == 0) make(room);
    __syncthreads();
  }
  return static_cast<T*>(room);
}

/// In a work-group all items name the same source.
template <class T> T value_from(group_member self, const T& value, std::size_t source) {
  if (!self.whole_group) {
    const gpu::sub_group_team own(self.index);
    return own.shuffle(value, source < own.size ? static_cast<unsigned>(source) : own.lane);
  }
  void* const room = gpu::shared_bytes<sizeof(T), alignof(T)>();
  __syncthreads();
  if (self.index == source) ::new (room) T(value);
  __syncthreads();
  return source < gpu::threads_in_block() ? *static_cast<T*>(room) : value;
}

template <fold Kind, class T, class V, class Op>
T fold_items(group_member self, const V& x, const T* start, Op op) {
  bool begun = start != nullptr;
  T before = begun ? *start : static_cast<T>(x);
  if (!self.whole_group) {
    const gpu::sub_group_team own(self.index);
    return gpu::after<Kind>(own, own.scan(static_cast<T>(x), op), begun, before, op);
  }
  const gpu::team<gpu::warp_size> own(self.index);
  const T scan = own.scan(static_cast<T>(x), op);
  auto* const totals = static_cast<T*>(gpu::shared_bytes<gpu::warp_size * sizeof(T), alignof(T)>());
  __syncthreads();
  if (own.lane == own.size - 1) ::new (totals + (self.index / gpu::warp_size)) T(scan);
  __syncthreads();
  const unsigned warps = Kind == fold::total ? (gpu::threads_in_block() - 1) / gpu::warp_size + 1
                                             : self.index / gpu::warp_size;
  for (unsigned each = 0; each < warps; ++each) {
    before = begun ? static_cast<T>(op(before, totals[each])) : totals[each];
    begun = true;
  }
  return Kind == fold::total ? before : gpu::after<Kind>(own, scan, begun, before, op);
}

inline bool any_item(group_member self, bool holds) {
  return self.whole_group ? __nvvm_bar0_or(holds) != 0
                          : __nvvm_vote_any_sync(gpu::sub_group_team(self.index).mask(), holds);
}

template <class Visit> void distribute(group_member self, std::size_t count, Visit visit) {
  barrier(self);
  for (std::size_t i = gpu::own_place(self); i < count; i += gpu::members(self)) visit(i);
  barrier(self);
}

template <fold Kind, class T, class Op, class Get, class Put>
T fold_range(group_member self, std::size_t count, T sum, Op op, Get get, Put put) {
  const std::size_t own = gpu::own_place(self);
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
