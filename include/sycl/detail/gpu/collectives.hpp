// What the items of a group do together on a GPU. cpu/collectives.hpp says what each function does.
#pragma once

#include <sycl/detail/common/work_group.hpp>
#include <sycl/detail/gpu/warp.hpp>
#include <sycl/detail/gpu/work.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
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

/// With the bits of `launch_mark`. clang has no built-in for it, and two reads by `asm` would not
/// be known to agree.
extern "C" [[gnu::const, clang::noconvergent]] unsigned dynamic_shared_bytes() noexcept
    asm("llvm.nvvm.read.ptx.sreg.dynamic_smem_size");

} // namespace gpu

inline std::byte* group_memory() noexcept { return gpu::accessor_memory; }
inline bool has_aligned_rows() noexcept {
  return (gpu::dynamic_shared_bytes() & launch_mark::aligned_rows) != 0;
}

template <int> item_place own_place() {
  if ((gpu::dynamic_shared_bytes() & launch_mark::own_ids) != 0) {
    std::__throw_logic_error("on a GPU, this_work_item has no nd_item or group in a kernel with "
                             "reductions or an offset, "
                             "or with more groups or deeper ones than CUDA takes");
  }
  return gpu::place_in_grid();
}
template <int> membership own_membership() {
  return {{nullptr, gpu::thread_in_block(), false}, gpu::threads_in_block()};
}

class active_items {
public:
  active_items() noexcept : mask_(__nvvm_activemask()) {}

  unsigned rank() const noexcept {
    const auto below = static_cast<unsigned>(__nvvm_read_ptx_sreg_lanemask_lt());
    return static_cast<unsigned>(std::popcount(mask_ & below));
  }
  unsigned size() const noexcept { return static_cast<unsigned>(std::popcount(mask_)); }
  void barrier() const noexcept { __nvvm_bar_warp_sync(mask_); }
  template <class T> T value_from(const T& value, unsigned rank) const {
    const int lane = rank == 0 ? std::countr_zero(mask_)
                               : static_cast<int>(__nvvm_fns(mask_, 0, static_cast<int>(rank) + 1));
    return gpu::by_words(value, [&](int word) {
      return __nvvm_shfl_sync_idx_i32(mask_, word, lane, gpu::warp_size - 1);
    });
  }

private:
  unsigned mask_;
};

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

template <neighbour Where, class T>
T value_of_neighbour(group_member self, const T& value, std::size_t distance) {
  return gpu::sub_group_team(self.index).shuffle_by<Where>(value, distance);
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

inline std::uint64_t ballot(group_member self, bool holds) {
  const gpu::sub_group_team own(self.index);
  return (__nvvm_vote_ballot_sync(own.mask(), holds) & own.mask()) >> own.first;
}

} // namespace sycl::detail
#pragma clang force_cuda_host_device end
