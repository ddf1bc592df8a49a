// What the items of a group do together in SPIR-V. cpu/collectives.hpp says what each function
// does.
//
// Those of a work-group need only local memory and barriers, so they also run on a device that has
// no sub-groups of the program's size.
#pragma once

#include <sycl/detail/spirv/grid.hpp>

#include <new>

namespace sycl::detail {

namespace gpu {

using sub_group_team = team;

/// OpenCL aligns local memory only for the parameter's type. The launch adds room for this.
inline std::byte* aligned_memory(spirv::parameter which) noexcept {
  auto* const first = static_cast<std::byte*>(quiesce_spirv_pointer(which));
  return first + (-reinterpret_cast<std::uintptr_t>(first) % max_gpu_local_alignment);
}

/// An element for each item, once all have finished with the last collective's.
template <class T> T* item_slots() noexcept {
  static_assert(alignof(T) <= max_gpu_local_alignment);
  quiesce_spirv_item_bytes(sizeof(T));
  sync_block();
  return reinterpret_cast<T*>(aligned_memory(spirv::item_memory));
}

/// Scans runs of items side by side, and then their ends.
template <fold Kind, class T, class Op>
T fold_block(unsigned index, const T& x, const T* start, Op& op) {
  constexpr unsigned run = 32;
  const unsigned count = threads_in_block();
  const auto end_of_run = [count](unsigned at) { return std::min(at | (run - 1), count - 1); };
  T* const slots = item_slots<T>();
  ::new (slots + index) T(start && index == 0 ? static_cast<T>(op(*start, x)) : x);
  const auto extend = [&](unsigned at, unsigned earlier) {
    const T sum = static_cast<T>(op(slots[earlier], slots[at]));
    ::new (slots + at) T(sum);
  };
  sync_block();
  if (index % run == 0) {
    for (unsigned at = index + 1; at <= end_of_run(index); ++at) extend(at, at - 1);
  }
  sync_block();
  if (index == 0) {
    for (unsigned at = run; at < count; at += run) extend(end_of_run(at), at - 1);
  }
  sync_block();
  if constexpr (Kind == fold::total) return slots[count - 1];
  if (Kind == fold::exclusive && index == 0) return start ? *start : x;
  const unsigned last = Kind == fold::exclusive ? index - 1 : index;
  if (last < run || last == end_of_run(last)) return slots[last];
  return static_cast<T>(op(slots[(last / run * run) - 1], slots[last]));
}

} // namespace gpu

inline std::byte* group_memory() noexcept { return gpu::aligned_memory(spirv::accessor_memory); }
constexpr bool has_aligned_rows() noexcept { return false; }

template <int> item_place own_place() {
  if (quiesce_spirv_number(spirv::has_own_ids) != 0) {
    std::__throw_logic_error("on an OpenCL device, this_work_item has no nd_item or group in a "
                             "kernel with reductions, an offset or work-groups over 64 deep");
  }
  return gpu::place_in_grid();
}
template <int> membership own_membership() {
  return {{nullptr, gpu::thread_in_block(), false}, gpu::threads_in_block()};
}

/// Each item counts as alone, as on the CPU.
struct active_items {
  unsigned rank() const noexcept { return 0; }
  unsigned size() const noexcept { return 1; }
  void barrier() const noexcept {}
  template <class T> T value_from(const T& value, unsigned /*rank*/) const { return value; }
};

inline void barrier(group_member self) { self.whole_group ? gpu::sync_block() : gpu::team::sync(); }

template <class T, class Site, bool Writes, class Make>
T* group_object(group_member self, Make make) {
  alignas(T) alignas(16) static __attribute__((opencl_local)) char bytes[sizeof(T)];
  void* const room = bytes;
  if constexpr (Writes) {
    if (self.index == 0) make(room);
    gpu::sync_block();
  }
  return static_cast<T*>(room);
}

template <class T> T value_from(group_member self, const T& value, std::size_t source) {
  if (!self.whole_group) return gpu::team(self.index).shuffle(value, source);
  T* const slots = gpu::item_slots<T>();
  ::new (slots + self.index) T(value);
  gpu::sync_block();
  return slots[source < gpu::threads_in_block() ? source : self.index];
}

template <neighbour Where, class T>
T value_of_neighbour(group_member self, const T& value, std::size_t distance) {
  return gpu::team(self.index).shuffle_by<Where>(value, distance);
}

template <fold Kind, class T, class V, class Op>
T fold_items(group_member self, const V& x, const T* start, Op op) {
  const auto value = static_cast<T>(x);
  if (self.whole_group) return gpu::fold_block<Kind>(self.index, value, start, op);
  const gpu::team own(self.index);
  return gpu::after<Kind>(own, own.scan(value, op), start != nullptr, start ? *start : value, op);
}

inline bool any_item(group_member self, bool holds) {
  return fold_items<fold::total, unsigned>(self, holds, nullptr,
                                           [](unsigned a, unsigned b) { return a | b; }) != 0;
}

inline std::uint64_t ballot(group_member self, bool holds) {
  return fold_items<fold::total, std::uint64_t>(
      self, std::uint64_t{holds} << (self.index % sub_group_size), nullptr,
      [](std::uint64_t a, std::uint64_t b) { return a | b; });
}

} // namespace sycl::detail
