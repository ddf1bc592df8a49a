// `atomic_ref`, and the `atomic` from before SYCL 2020.
#pragma once

#include <sycl/detail/kernel/atomic_fence.hpp>
#include <sycl/detail/kernel/multi_ptr.hpp>

namespace sycl {

template <class T, memory_order DefaultOrder, memory_scope DefaultScope,
          access::address_space Space = access::address_space::generic_space>
class atomic_ref {
  static_assert(std::is_arithmetic_v<T> || std::is_pointer_v<T>,
                "an atomic_ref is to an integer, a float, a double or a pointer");
  static_assert(DefaultOrder != memory_order::acquire && DefaultOrder != memory_order::release,
                "the default order of an atomic_ref is relaxed, acq_rel or seq_cst");

  static constexpr memory_order for_reading(memory_order order) noexcept {
    return order == memory_order::acq_rel   ? memory_order::acquire
           : order == memory_order::release ? memory_order::relaxed
                                            : order;
  }
  static constexpr memory_order for_writing(memory_order order) noexcept {
    return order == memory_order::acq_rel   ? memory_order::release
           : order == memory_order::acquire ? memory_order::relaxed
                                            : order;
  }
  static constexpr bool integer = std::is_integral_v<T>;
  using change = detail::atomic_change;

public:
  using value_type = T;
  using difference_type = std::conditional_t<std::is_pointer_v<T>, std::ptrdiff_t, T>;
  static constexpr std::size_t required_alignment = sizeof(T); // NOLINT(bugprone-sizeof-expression)
  static constexpr bool is_always_lock_free =
      __atomic_always_lock_free(required_alignment, nullptr);
  static constexpr memory_order default_read_order = for_reading(DefaultOrder);
  static constexpr memory_order default_write_order = for_writing(DefaultOrder);
  static constexpr memory_order default_read_modify_write_order = DefaultOrder;
  static constexpr memory_scope default_scope = DefaultScope;

  explicit atomic_ref(T& object) noexcept : object_(&object) {}
  atomic_ref(const atomic_ref&) noexcept = default;
  atomic_ref& operator=(const atomic_ref&) = delete;

  bool is_lock_free() const noexcept { return is_always_lock_free; }

  void store(T value, memory_order order = default_write_order,
             memory_scope scope = DefaultScope) const noexcept {
    detail::atomics::store(object_, value, for_writing(order), scope);
  }
  T load(memory_order order = default_read_order,
         memory_scope scope = DefaultScope) const noexcept {
    return detail::atomics::load(object_, for_reading(order), scope);
  }
  T operator=(T value) const noexcept {
    store(value);
    return value;
  }
  operator T() const noexcept { return load(); }

  T exchange(T value, memory_order order = DefaultOrder,
             memory_scope scope = DefaultScope) const noexcept {
    return fetch<change::exchange>(value, order, scope, [value](T) { return value; });
  }
  bool compare_exchange_strong(T& expected, T desired, memory_order success, memory_order failure,
                               memory_scope scope = DefaultScope) const noexcept {
    return detail::atomics::compare_exchange(object_, expected, desired, success,
                                             for_reading(failure), scope);
  }
  bool compare_exchange_strong(T& expected, T desired, memory_order order = DefaultOrder,
                               memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, order, order, scope);
  }
  bool compare_exchange_weak(T& expected, T desired, memory_order success, memory_order failure,
                             memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, success, failure, scope);
  }
  bool compare_exchange_weak(T& expected, T desired, memory_order order = DefaultOrder,
                             memory_scope scope = DefaultScope) const noexcept {
    return compare_exchange_strong(expected, desired, order, order, scope);
  }

  T fetch_add(difference_type operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept {
    return fetch<change::add>(operand, order, scope, [operand](T old) { return old + operand; });
  }
  T fetch_sub(difference_type operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept {
    if constexpr (integer) { // The least value has no signed opposite.
      return fetch_add(static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(operand)), order,
                       scope);
    } else {
      return fetch_add(-operand, order, scope);
    }
  }
  T fetch_and(T operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept
    requires integer
  {
    return fetch<change::bit_and>(operand, order, scope,
                                  [operand](T old) { return old & operand; });
  }
  T fetch_or(T operand, memory_order order = DefaultOrder,
             memory_scope scope = DefaultScope) const noexcept
    requires integer
  {
    return fetch<change::bit_or>(operand, order, scope, [operand](T old) { return old | operand; });
  }
  T fetch_xor(T operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept
    requires integer
  {
    return fetch<change::bit_xor>(operand, order, scope,
                                  [operand](T old) { return old ^ operand; });
  }
  T fetch_min(T operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept
    requires std::is_arithmetic_v<T>
  {
    return replace_if<change::min>(operand, order, scope,
                                   [operand](T old) { return operand < old; });
  }
  T fetch_max(T operand, memory_order order = DefaultOrder,
              memory_scope scope = DefaultScope) const noexcept
    requires std::is_arithmetic_v<T>
  {
    return replace_if<change::max>(operand, order, scope,
                                   [operand](T old) { return operand > old; });
  }

  T operator+=(difference_type operand) const noexcept {
    return static_cast<T>(fetch_add(operand) + operand);
  }
  T operator-=(difference_type operand) const noexcept {
    return static_cast<T>(fetch_sub(operand) - operand);
  }
  T operator++(int) const noexcept { return fetch_add(1); }
  T operator--(int) const noexcept { return fetch_sub(1); }
  T operator++() const noexcept { return *this += 1; }
  T operator--() const noexcept { return *this -= 1; }
  T operator&=(T operand) const noexcept
    requires integer
  {
    return fetch_and(operand) & operand;
  }
  T operator|=(T operand) const noexcept
    requires integer
  {
    return fetch_or(operand) | operand;
  }
  T operator^=(T operand) const noexcept
    requires integer
  {
    return fetch_xor(operand) ^ operand;
  }

private:
  /// By the device's own instruction, or else by `next` of the old value.
  template <change Change, class Operand, class Next>
  T fetch(Operand operand, memory_order order, memory_scope scope, Next next) const noexcept {
    if constexpr (detail::atomics::is_native<Change, T>) {
      return detail::atomics::fetch<Change>(object_, operand, order, scope);
    } else {
      T old = load(memory_order::relaxed, scope);
      while (!compare_exchange_strong(old, static_cast<T>(next(old)), order, memory_order::relaxed,
                                      scope)) {
      }
      return old;
    }
  }
  /// A relaxed one that changes nothing does not have to write.
  template <change Change, class Test>
  T replace_if(T value, memory_order order, memory_scope scope, Test test) const noexcept {
    if (!detail::atomics::is_native<Change, T> && order == memory_order::relaxed) {
      if (const T old = load(order, scope); !test(old)) return old;
    }
    return fetch<Change>(value, order, scope, [&](T old) { return test(old) ? value : old; });
  }

  T* object_;
};

template <class T, access::address_space Space = access::address_space::global_space>
class atomic : atomic_ref<T, memory_order::relaxed, memory_scope::device, Space> {
  using base = atomic_ref<T, memory_order::relaxed, memory_scope::device, Space>;

public:
  template <class U, access::decorated Decorated>
  atomic(multi_ptr<U, Space, Decorated> pointer) noexcept : base(*pointer) {}

  using base::compare_exchange_strong;
  using base::exchange;
  using base::fetch_add;
  using base::fetch_and;
  using base::fetch_max;
  using base::fetch_min;
  using base::fetch_or;
  using base::fetch_sub;
  using base::fetch_xor;
  using base::load;
  using base::store;
};

template <class T, access::address_space Space>
T atomic_load(atomic<T, Space> object, memory_order order = memory_order::relaxed) {
  return object.load(order);
}
template <class T, access::address_space Space>
bool atomic_compare_exchange_strong(atomic<T, Space> object, T& expected,
                                    std::type_identity_t<T> desired,
                                    memory_order success = memory_order::relaxed,
                                    memory_order failure = memory_order::relaxed) {
  return object.compare_exchange_strong(expected, desired, success, failure);
}

#define QUIESCE_ATOMIC_FUNCTION(name)                                                              \
  template <class T, access::address_space Space>                                                  \
  auto atomic_##name(atomic<T, Space> object, std::type_identity_t<T> operand,                     \
                     memory_order order = memory_order::relaxed) {                                 \
    return object.name(operand, order);                                                            \
  }
QUIESCE_ATOMIC_FUNCTION(store)
QUIESCE_ATOMIC_FUNCTION(exchange)
QUIESCE_ATOMIC_FUNCTION(fetch_add)
QUIESCE_ATOMIC_FUNCTION(fetch_sub)
QUIESCE_ATOMIC_FUNCTION(fetch_and)
QUIESCE_ATOMIC_FUNCTION(fetch_or)
QUIESCE_ATOMIC_FUNCTION(fetch_xor)
QUIESCE_ATOMIC_FUNCTION(fetch_min)
QUIESCE_ATOMIC_FUNCTION(fetch_max)
#undef QUIESCE_ATOMIC_FUNCTION

} // namespace sycl
