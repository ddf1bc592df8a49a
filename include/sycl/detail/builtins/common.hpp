// The common built-ins, with those that integers and floating-point numbers share.
#pragma once

#include <sycl/detail/builtins/arguments.hpp>
#include <sycl/detail/builtins/scalar_math.hpp>

namespace sycl {
namespace detail {
namespace scalar {

/// Compares values, so a negative integer is less than any unsigned one.
template <class X, class Y> constexpr bool less(X x, Y y) noexcept {
  if constexpr (std::is_integral_v<X> && std::is_integral_v<Y>)
    return std::cmp_less(+x, +y);
  else
    return static_cast<wider_t<X, Y>>(x) < static_cast<wider_t<X, Y>>(y);
}

template <class X, class Y> constexpr auto max(X x, Y y) noexcept {
  return scalar::less(x, y) ? static_cast<wider_t<X, Y>>(y) : static_cast<wider_t<X, Y>>(x);
}
template <class X, class Y> constexpr auto min(X x, Y y) noexcept {
  return scalar::less(y, x) ? static_cast<wider_t<X, Y>>(y) : static_cast<wider_t<X, Y>>(x);
}
template <class X, class Lo, class Hi> constexpr auto clamp(X x, Lo lo, Hi hi) noexcept {
  using common = wider_t<wider_t<X, Lo>, Hi>;
  const auto wide = [](auto each) { return widen(static_cast<common>(each)); };
  if constexpr (floating<common>)
    return scalar::fmin(scalar::fmax(wide(x), wide(lo)), wide(hi));
  else
    return scalar::less(x, lo) ? wide(lo) : scalar::less(hi, x) ? wide(hi) : wide(x);
}

template <class T> constexpr auto abs(T x) noexcept {
  if constexpr (floating<T>)
    return std::fabs(widen(x));
  else if constexpr (std::is_signed_v<T>)
    return x < 0 ? static_cast<T>(0U - bits_of(x)) : x;
  else
    return x;
}

template <class T> constexpr auto degrees(T x) noexcept {
  return widen(x) * static_cast<decltype(widen(x))>(180 / pi<double>);
}
template <class T> constexpr auto radians(T x) noexcept {
  return widen(x) * static_cast<decltype(widen(x))>(pi<double> / 180);
}
template <class T> constexpr auto mix(T x, T y, T a) noexcept {
  return widen(x) + (widen(y) - widen(x)) * widen(a);
}
template <class T> constexpr T step(T edge, T x) noexcept { return x < edge ? T{0} : T{1}; }
/// The specification defines this by a formula in the type of the elements, even for half.
template <class T> constexpr T smoothstep(T edge0, T edge1, T x) noexcept {
  const T t = scalar::clamp((x - edge0) / (edge1 - edge0), T{0}, T{1});
  return t * t * (3 - 2 * t);
}
template <class T> constexpr T sign(T x) noexcept {
  if (scalar::isnan(x)) return 0;
  return x == 0 ? x : x < 0 ? T{-1} : T{1};
}

} // namespace scalar

/// As `apply_as`, but scalars reach `f` each in its own type.
template <class F, class... A> constexpr auto apply_unconverted(F f, const A&... args) noexcept {
  if constexpr (shaped<common_t<A...>>)
    return detail::apply_as<common_t<A...>>(f, args...);
  else
    return static_cast<common_t<A...>>(f(static_cast<number_t<A>>(args)...));
}

} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QUIESCE_ANY_NUMBER(name, count)                                                            \
  template <class... A>                                                                            \
    requires detail::numbers<count, A...>                                                          \
  constexpr auto name(A... args) noexcept {                                                        \
    return detail::apply_unconverted([](auto... x) { return detail::scalar::name(x...); },         \
                                     args...);                                                     \
  }
#define QUIESCE_COMMON(name, count)                                                                \
  template <class... A>                                                                            \
    requires detail::reals<count, A...>                                                            \
  constexpr auto name(A... args) noexcept {                                                        \
    return detail::apply_as<detail::real_t<A...>>(                                                 \
        [](auto... x) { return detail::scalar::name(x...); }, args...);                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_ANY_NUMBER(abs, 1)
QUIESCE_ANY_NUMBER(max, 2)
QUIESCE_ANY_NUMBER(min, 2)
QUIESCE_ANY_NUMBER(clamp, 3)
QUIESCE_COMMON(degrees, 1)
QUIESCE_COMMON(radians, 1)
QUIESCE_COMMON(sign, 1)
QUIESCE_COMMON(step, 2)
QUIESCE_COMMON(mix, 3)
QUIESCE_COMMON(smoothstep, 3)

#undef QUIESCE_ANY_NUMBER
#undef QUIESCE_COMMON

// With scalar edges, the one template argument that a caller may name is that of the last
// parameter.
template <detail::shaped X>
  requires detail::reals<1, X>
constexpr auto step(typename X::value_type edge, X x) noexcept {
  return sycl::step(detail::whole_t<X>(edge), x);
}

template <detail::shaped X>
  requires detail::reals<1, X>
constexpr auto smoothstep(typename X::value_type edge0, typename X::value_type edge1,
                          X x) noexcept {
  return sycl::smoothstep(detail::whole_t<X>(edge0), detail::whole_t<X>(edge1), x);
}

} // namespace sycl
