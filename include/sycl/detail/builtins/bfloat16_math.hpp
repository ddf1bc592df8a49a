// The math functions of the bfloat16 extension, for scalars, vecs, swizzles and marrays.
#pragma once

#include <sycl/detail/builtins/math.hpp>
#include <sycl/detail/builtins/relational.hpp>

namespace sycl {
namespace detail {

template <class A>
concept of_bfloat16 = std::is_same_v<A, ext::oneapi::bfloat16> ||
                      std::is_same_v<element_t<whole_t<A>>, ext::oneapi::bfloat16>;

template <class... A> using bfloat16_t = with_element_t<real_t<A...>, ext::oneapi::bfloat16>;

} // namespace detail

// None is a pure parameter pack, so these win over namespace sycl's where both are in scope.
namespace ext::oneapi::experimental {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define QUIESCE_BFLOAT16(name)                                                                     \
  template <sycl::detail::of_bfloat16 X> inline sycl::detail::bfloat16_t<X> name(X x) noexcept {   \
    return sycl::name(x);                                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_BFLOAT16(ceil)
QUIESCE_BFLOAT16(cos)
QUIESCE_BFLOAT16(exp)
QUIESCE_BFLOAT16(exp10)
QUIESCE_BFLOAT16(exp2)
QUIESCE_BFLOAT16(fabs)
QUIESCE_BFLOAT16(floor)
QUIESCE_BFLOAT16(log)
QUIESCE_BFLOAT16(log10)
QUIESCE_BFLOAT16(log2)
QUIESCE_BFLOAT16(rint)
QUIESCE_BFLOAT16(rsqrt)
QUIESCE_BFLOAT16(sin)
QUIESCE_BFLOAT16(sqrt)
QUIESCE_BFLOAT16(trunc)

#undef QUIESCE_BFLOAT16

template <sycl::detail::of_bfloat16 X> inline auto isnan(X x) noexcept { return sycl::isnan(x); }

template <sycl::detail::of_bfloat16 X, sycl::detail::of_bfloat16 Y>
inline sycl::detail::bfloat16_t<X, Y> fmax(X x, Y y) noexcept {
  return sycl::fmax(x, y);
}

template <sycl::detail::of_bfloat16 X, sycl::detail::of_bfloat16 Y>
inline sycl::detail::bfloat16_t<X, Y> fmin(X x, Y y) noexcept {
  return sycl::fmin(x, y);
}

template <sycl::detail::of_bfloat16 A, sycl::detail::of_bfloat16 B, sycl::detail::of_bfloat16 C>
inline sycl::detail::bfloat16_t<A, B, C> fma(A a, B b, C c) noexcept {
  return sycl::detail::apply_as<sycl::detail::bfloat16_t<A, B, C>>(
      [](auto... x) { return sycl::detail::scalar::fma(x...); }, a, b, c);
}

} // namespace ext::oneapi::experimental
} // namespace sycl
