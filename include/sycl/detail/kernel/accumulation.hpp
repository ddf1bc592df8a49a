// Keeps the rounding errors of long sums and products small.
#pragma once

#include <sycl/detail/kernel/functional.hpp>

namespace sycl::detail {

/// Whether the order of a fold may change its result. Of a program's own types nothing is known.
template <class T, class Op>
concept may_round = !std::is_integral_v<element_t<T>> && !is_a<Op, minimum> && !is_a<Op, maximum>;

template <class Op, class T, template <class> class Family>
concept spells = std::is_same_v<Op, Family<void>> || std::is_same_v<Op, Family<T>>;

/// How to fold values of `T` with `Op`: sums and products of numbers that are narrower than `Wide`
/// are kept in that type, and rounded once at the end.
template <class T, class Op, class Wide> struct accumulation {
  static constexpr bool widens = real_number<element_t<T>> && sizeof(element_t<T>) < sizeof(Wide) &&
                                 (spells<Op, T, plus> || spells<Op, T, multiplies>);
  using type = std::conditional_t<widens, with_element_t<T, Wide>, T>;

  template <class V> static decltype(auto) widen(const V& x) {
    if constexpr (widens) {
      return converted<type>(x);
    } else {
      return x;
    }
  }
  static decltype(auto) narrow(const type& x) {
    if constexpr (widens) {
      return converted<T>(x);
    } else {
      return x;
    }
  }
  /// The operation on `type`.
  template <class Given> static decltype(auto) operation(Given& op) {
    if constexpr (widens) {
      return std::conditional_t<is_a<Op, plus>, plus<>, multiplies<>>();
    } else {
      return op;
    }
  }

private:
  template <class To, class From> static To converted(const From& x) {
    if constexpr (has_lanes<From> && has_lanes<To>) {
      To result;
      for (int i = 0; i < static_cast<int>(To::size()); ++i)
        result[i] = static_cast<element_t<To>>(x[i]);
      return result;
    } else {
      return static_cast<To>(x);
    }
  }
};

} // namespace sycl::detail
