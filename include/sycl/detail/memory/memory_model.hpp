// Memory orders and scopes, and the fence. On the CPU every scope is the whole system.
#pragma once

namespace sycl {

enum class memory_order {
  relaxed = __ATOMIC_RELAXED,
  acquire = __ATOMIC_ACQUIRE,
  release = __ATOMIC_RELEASE,
  acq_rel = __ATOMIC_ACQ_REL,
  seq_cst = __ATOMIC_SEQ_CST
};

inline constexpr auto memory_order_relaxed = memory_order::relaxed;
inline constexpr auto memory_order_acquire = memory_order::acquire;
inline constexpr auto memory_order_release = memory_order::release;
inline constexpr auto memory_order_acq_rel = memory_order::acq_rel;
inline constexpr auto memory_order_seq_cst = memory_order::seq_cst;

enum class memory_scope { work_item, sub_group, work_group, device, system };

inline constexpr auto memory_scope_work_item = memory_scope::work_item;
inline constexpr auto memory_scope_sub_group = memory_scope::sub_group;
inline constexpr auto memory_scope_work_group = memory_scope::work_group;
inline constexpr auto memory_scope_device = memory_scope::device;
inline constexpr auto memory_scope_system = memory_scope::system;

inline void atomic_fence(memory_order order, memory_scope scope) noexcept {
  // One thread runs a whole work-group.
  if (scope <= memory_scope::work_group) return __atomic_signal_fence(static_cast<int>(order));
#if defined(__SANITIZE_THREAD__) // It does not model fences, and g++ warns of each.
  static constinit int shared = 0;
  __atomic_fetch_add(&shared, 0, static_cast<int>(order));
#else
  __atomic_thread_fence(static_cast<int>(order));
#endif
}

} // namespace sycl
