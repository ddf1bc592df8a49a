// The math built-ins that write a second result through a raw pointer or a multi_ptr.
#pragma once

#include <sycl/detail/builtins/arguments.hpp>
#include <sycl/detail/builtins/scalar_math.hpp>

namespace sycl {
namespace detail {

template <class Pointer>
using pointee_t = std::remove_reference_t<decltype(*std::declval<Pointer>())>;

/// The second result has the type of the first. A scalar argument converts to that type.
template <class Pointer, class X>
concept points_to_like =
    !std::is_const_v<pointee_t<Pointer>> && reals<1, X> &&
    floating<element_t<pointee_t<Pointer>>> &&
    (shaped<X> ? shaped_as<X, pointee_t<Pointer>> : !shaped<pointee_t<Pointer>>);

/// The second result has an int for each element of the first.
template <class Pointer, class... A>
concept points_to_ints = reals<sizeof...(A), A...> &&
                         std::is_same_v<pointee_t<Pointer>, with_element_t<real_t<A...>, int>>;

/// `f` takes an element of each argument, then a reference to its element of the second result.
/// That is stored last, since it may replace an argument.
template <class Whole, class F, class Pointer, class... A>
inline Whole apply_with_second(F f, const Pointer& to, const A&... args) noexcept {
  pointee_t<Pointer> second{};
  int next = 0;
  const auto first = detail::apply_as<Whole>(
      [&](auto... x) {
        if constexpr (shaped<Whole>)
          return f(x..., second[next++]);
        else
          return f(x..., second);
      },
      args...);
  *to = second;
  return first;
}

namespace scalar {

template <class T> inline T modf(T x, T& whole) noexcept {
  auto wide_whole = widen(x);
  const T fraction = std::modf(widen(x), &wide_whole);
  whole = wide_whole;
  return fraction;
}

template <class T> inline T sincos(T x, T& cosine) noexcept {
  cosine = std::cos(widen(x));
  return std::sin(widen(x));
}

template <class T> inline T frexp(T x, int& exponent) noexcept { return std::frexp(x, &exponent); }

} // namespace scalar
} // namespace detail

// Each has two forms, because the specification lists the pointer first among the template
// parameters for a scalar, and last for a row.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and declarations.
#define QUIESCE_SECOND_LIKE_FIRST(name, ...)                                                       \
  template <__VA_ARGS__>                                                                           \
    requires detail::points_to_like<Pointer, X>                                                    \
  inline auto name(X x, Pointer second) noexcept {                                                 \
    return detail::apply_with_second<detail::pointee_t<Pointer>>(                                  \
        [](auto each, auto& out) { return detail::scalar::name(each, out); }, second, x);          \
  }
#define QUIESCE_SECOND_IS_INT(name, ...)                                                           \
  template <__VA_ARGS__>                                                                           \
    requires detail::points_to_ints<Pointer, X>                                                    \
  inline auto name(X x, Pointer second) noexcept {                                                 \
    return detail::apply_with_second<detail::real_t<X>>(                                           \
        [](auto each, int& out) { return detail::scalar::name(detail::widen(each), out); },        \
        second, x);                                                                                \
  }
#define QUIESCE_BOTH_FORMS(kind, name)                                                             \
  kind(name, class Pointer, detail::unshaped X) kind(name, detail::shaped X, class Pointer)
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_BOTH_FORMS(QUIESCE_SECOND_LIKE_FIRST, fract)
QUIESCE_BOTH_FORMS(QUIESCE_SECOND_LIKE_FIRST, modf)
QUIESCE_BOTH_FORMS(QUIESCE_SECOND_LIKE_FIRST, sincos)
QUIESCE_BOTH_FORMS(QUIESCE_SECOND_IS_INT, frexp)
QUIESCE_BOTH_FORMS(QUIESCE_SECOND_IS_INT, lgamma_r)

#undef QUIESCE_BOTH_FORMS
#undef QUIESCE_SECOND_IS_INT
#undef QUIESCE_SECOND_LIKE_FIRST

template <class Pointer, detail::unshaped X, detail::unshaped Y>
  requires detail::points_to_ints<Pointer, X, Y>
inline auto remquo(X x, Y y, Pointer quotient) noexcept {
  using real = detail::real_t<X, Y>;
  return static_cast<real>(detail::scalar::remquo(detail::widen(static_cast<real>(x)),
                                                  detail::widen(static_cast<real>(y)), *quotient));
}

template <detail::shaped X, class Y, class Pointer>
  requires detail::points_to_ints<Pointer, X, Y>
inline auto remquo(X x, Y y, Pointer quotient) noexcept {
  return detail::apply_with_second<detail::real_t<X, Y>>(
      [](auto a, auto b, int& out) {
        return detail::scalar::remquo(detail::widen(a), detail::widen(b), out);
      },
      quotient, x, y);
}

} // namespace sycl
