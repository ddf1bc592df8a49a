// The native:: and half_precision:: built-ins, which may trade accuracy for speed but here do not.
#pragma once

#include <sycl/detail/builtins/math.hpp>

namespace sycl {
namespace detail {

/// The specification has these functions for float alone, so any other scalar converts to it.
template <class... A>
using native_t = std::conditional_t<shaped<real_t<A...>>, real_t<A...>, float>;

} // namespace detail

namespace native {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and expressions.
#define QUIESCE_NATIVE(name, count, result)                                                        \
  template <class... A>                                                                            \
    requires detail::reals<count, A...>                                                            \
  inline auto name(A... args) noexcept {                                                           \
    return detail::apply_as<detail::native_t<A...>>([](auto... x) { return result; }, args...);    \
  }
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_NATIVE(cos, 1, sycl::cos(x...))
QUIESCE_NATIVE(exp, 1, sycl::exp(x...))
QUIESCE_NATIVE(exp10, 1, sycl::exp10(x...))
QUIESCE_NATIVE(exp2, 1, sycl::exp2(x...))
QUIESCE_NATIVE(log, 1, sycl::log(x...))
QUIESCE_NATIVE(log10, 1, sycl::log10(x...))
QUIESCE_NATIVE(log2, 1, sycl::log2(x...))
QUIESCE_NATIVE(rsqrt, 1, sycl::rsqrt(x...))
QUIESCE_NATIVE(sin, 1, sycl::sin(x...))
QUIESCE_NATIVE(sqrt, 1, sycl::sqrt(x...))
QUIESCE_NATIVE(tan, 1, sycl::tan(x...))
QUIESCE_NATIVE(powr, 2, sycl::powr(x...))
QUIESCE_NATIVE(recip, 1, (1 / ... / x))
QUIESCE_NATIVE(divide, 2, (... / x))

#undef QUIESCE_NATIVE

} // namespace native

namespace half_precision {

using native::cos, native::divide, native::exp, native::exp10, native::exp2, native::log,
    native::log10, native::log2, native::powr, native::recip, native::rsqrt, native::sin,
    native::sqrt, native::tan;

} // namespace half_precision
} // namespace sycl
