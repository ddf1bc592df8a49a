// Atomic operations on the CPU, where every scope is the whole system. gpu/atomics.hpp has the same
// functions.
#pragma once

#include <sycl/detail/common/memory_model.hpp>

#include <type_traits>

namespace sycl::detail::atomics {

inline void fence(memory_order order, memory_scope scope) noexcept {
  // One thread runs a whole work-group.
  if (scope <= memory_scope::work_group) return __atomic_signal_fence(static_cast<int>(order));
#if defined(__SANITIZE_THREAD__) // It does not model fences, and g++ warns of each.
  static constinit int shared = 0;
  __atomic_fetch_add(&shared, 0, static_cast<int>(order));
#else
  __atomic_thread_fence(static_cast<int>(order));
#endif
}

template <class T> T load(T* object, memory_order order, memory_scope /*scope*/) noexcept {
  T value;
  __atomic_load(object, &value, static_cast<int>(order));
  return value;
}

template <class T>
void store(T* object, T value, memory_order order, memory_scope /*scope*/) noexcept {
  __atomic_store(object, &value, static_cast<int>(order));
}

template <class T>
bool compare_exchange(T* object, T& expected, T desired, memory_order success, memory_order failure,
                      memory_scope /*scope*/) noexcept {
  // The compiler wants success to be at least as strong as failure.
  return __atomic_compare_exchange(object, &expected, &desired, false,
                                   static_cast<int>(success < failure ? failure : success),
                                   static_cast<int>(failure));
}

/// Whether `fetch` does it. The rest is left to a loop of `compare_exchange`.
template <atomic_change Change, class T>
inline constexpr bool is_native =
    Change == atomic_change::exchange ||
    (std::is_integral_v<T> && Change != atomic_change::min && Change != atomic_change::max);

template <atomic_change Change, class T>
T fetch(T* object, T operand, memory_order order, memory_scope /*scope*/) noexcept {
  if constexpr (Change == atomic_change::exchange) {
    T old;
    __atomic_exchange(object, &operand, &old, static_cast<int>(order));
    return old;
  } else if constexpr (Change == atomic_change::add) {
    return __atomic_fetch_add(object, operand, static_cast<int>(order));
  } else if constexpr (Change == atomic_change::bit_and) {
    return __atomic_fetch_and(object, operand, static_cast<int>(order));
  } else if constexpr (Change == atomic_change::bit_or) {
    return __atomic_fetch_or(object, operand, static_cast<int>(order));
  } else {
    return __atomic_fetch_xor(object, operand, static_cast<int>(order));
  }
}

} // namespace sycl::detail::atomics
