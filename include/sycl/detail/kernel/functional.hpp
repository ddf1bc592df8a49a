// The function objects for reductions and scans, and their identities.
#pragma once

#include <sycl/detail/values/all.hpp>

#include <functional>
#include <limits>

namespace sycl {

// They are the standard's own, so that a program may use both namespaces at once.
using std::bit_and;
using std::bit_or;
using std::bit_xor;
using std::logical_and;
using std::logical_or;
using std::multiplies;
using std::plus;

namespace detail {

template <class T>
concept has_lanes = requires(T value) {
  typename T::value_type;
  value[T::size() - 1];
};

template <bool Least, class T> constexpr T extreme(const T& a, const T& b) {
  if constexpr (has_lanes<T>) {
    T result = a;
    for (int i = 0; i < static_cast<int>(T::size()); ++i) result[i] = extreme<Least>(a[i], b[i]);
    return result;
  } else if constexpr (Least) {
    return b < a ? b : a;
  } else {
    return b > a ? b : a;
  }
}

template <bool Least, class T> struct extreme_of {
  constexpr T operator()(const T& a, const T& b) const { return extreme<Least>(a, b); }
};
template <bool Least> struct extreme_of<Least, void> {
  using is_transparent = void;
  template <class A, class B> constexpr auto operator()(const A& a, const B& b) const {
    return extreme<Least, std::common_type_t<A, B>>(a, b);
  }
};

} // namespace detail

template <class T = void> struct minimum : detail::extreme_of<true, T> {};
template <class T = void> struct maximum : detail::extreme_of<false, T> {};

namespace detail {

template <class Op, template <class> class Family> inline constexpr bool is_a = false;
template <class T, template <class> class Family>
inline constexpr bool is_a<Family<T>, Family> = true;

template <class T>
concept real_number = std::is_floating_point_v<T> || std::is_same_v<T, half> ||
                      std::is_same_v<T, ext::oneapi::bfloat16>;

/// Returns nothing if none is known.
template <class Op, class T> constexpr auto identity_of() {
  using limits = std::numeric_limits<T>;
  constexpr bool integer = std::is_integral_v<T>;
  constexpr bool number = integer || real_number<T>;
  if constexpr (has_lanes<T>) {
    using element = typename T::value_type;
    if constexpr (!std::is_void_v<decltype(identity_of<Op, element>())>)
      return T(identity_of<Op, element>());
  } else if constexpr ((number && is_a<Op, plus>) ||
                       (integer && (is_a<Op, bit_or> || is_a<Op, bit_xor>)) ||
                       (std::is_same_v<T, bool> && is_a<Op, logical_or>)) {
    return T(0);
  } else if constexpr ((number && is_a<Op, multiplies>) ||
                       (std::is_same_v<T, bool> && is_a<Op, logical_and>)) {
    return T(1);
  } else if constexpr (integer && is_a<Op, bit_and>) {
    return static_cast<T>(-1);
  } else if constexpr (number && is_a<Op, minimum>) {
    return integer ? limits::max() : limits::infinity();
  } else if constexpr (integer && is_a<Op, maximum>) {
    return limits::lowest();
  } else if constexpr (number && is_a<Op, maximum>) {
    return T(-std::numeric_limits<float>::infinity());
  }
}

template <class Op, class T>
concept knows_identity =
    !std::is_void_v<decltype(identity_of<std::remove_cvref_t<Op>, std::remove_cv_t<T>>())>;

} // namespace detail

template <class Op, class T>
struct has_known_identity : std::bool_constant<detail::knows_identity<Op, T>> {};
template <class Op, class T>
inline constexpr bool has_known_identity_v = has_known_identity<Op, T>::value;

template <class Op, class T> struct known_identity {};
template <class Op, class T>
  requires detail::knows_identity<Op, T>
struct known_identity<Op, T> {
  static constexpr T value = detail::identity_of<std::remove_cvref_t<Op>, std::remove_cv_t<T>>();
};
template <class Op, class T> inline constexpr T known_identity_v = known_identity<Op, T>::value;

} // namespace sycl
