// Atomic operations in SPIR-V. cpu/atomics.hpp has the same functions.
#pragma once

#include <sycl/detail/common/memory_model.hpp>
#include <sycl/detail/values/float_format.hpp>

namespace sycl::detail::atomics {

constexpr int scope_of(memory_scope scope) noexcept {
  return scope <= memory_scope::work_group ? __MEMORY_SCOPE_WRKGRP
         : scope == memory_scope::device   ? __MEMORY_SCOPE_DEVICE
                                           : __MEMORY_SCOPE_SYSTEM;
}

template <class T> auto* word_at(T* object) noexcept {
  return reinterpret_cast<unsigned_of_size<sizeof(T)>*>(const_cast<std::remove_cv_t<T>*>(object));
}

inline void fence(memory_order order, memory_scope scope) noexcept {
  __scoped_atomic_thread_fence(static_cast<int>(order), scope_of(scope));
}

template <class T> T load(T* object, memory_order order, memory_scope scope) noexcept {
  return std::bit_cast<T>(
      __scoped_atomic_load_n(word_at(object), static_cast<int>(order), scope_of(scope)));
}

template <class T> void store(T* object, T value, memory_order order, memory_scope scope) noexcept {
  __scoped_atomic_store_n(word_at(object), bits_of(value), static_cast<int>(order),
                          scope_of(scope));
}

template <class T>
bool compare_exchange(T* object, T& expected, T desired, memory_order success, memory_order failure,
                      memory_scope scope) noexcept {
  auto old = bits_of(expected);
  const bool done = __scoped_atomic_compare_exchange_n(word_at(object), &old, bits_of(desired),
                                                       false, static_cast<int>(success),
                                                       static_cast<int>(failure), scope_of(scope));
  expected = std::bit_cast<T>(old);
  return done;
}

/// Sums of floating numbers would need an extension, which not every device has.
template <atomic_change Change, class T>
inline constexpr bool is_native = std::is_integral_v<T> || Change == atomic_change::exchange;

template <atomic_change Change, class T>
T fetch(T* object, T operand, memory_order order, memory_scope scope) noexcept {
  using enum atomic_change;
  const int how = static_cast<int>(order);
  const int among = scope_of(scope);
  if constexpr (Change == exchange) {
    return std::bit_cast<T>(
        __scoped_atomic_exchange_n(word_at(object), bits_of(operand), how, among));
  } else if constexpr (Change == add) {
    return __scoped_atomic_fetch_add(object, operand, how, among);
  } else if constexpr (Change == bit_and) {
    return __scoped_atomic_fetch_and(object, operand, how, among);
  } else if constexpr (Change == bit_or) {
    return __scoped_atomic_fetch_or(object, operand, how, among);
  } else if constexpr (Change == bit_xor) {
    return __scoped_atomic_fetch_xor(object, operand, how, among);
  } else if constexpr (Change == min) {
    return __scoped_atomic_fetch_min(object, operand, how, among);
  } else {
    return __scoped_atomic_fetch_max(object, operand, how, among);
  }
}

} // namespace sycl::detail::atomics
