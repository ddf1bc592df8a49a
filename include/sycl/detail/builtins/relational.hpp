// The relational built-ins: tests on numbers, and choices by their outcomes.
#pragma once

#include <sycl/detail/builtins/arguments.hpp>
#include <sycl/detail/builtins/scalar_math.hpp>

namespace sycl {
namespace detail {
namespace scalar {

template <class T> constexpr bool isequal(T x, T y) noexcept { return x == y; }
template <class T> constexpr bool isnotequal(T x, T y) noexcept { return x != y; }
template <class T> constexpr bool isgreater(T x, T y) noexcept { return x > y; }
template <class T> constexpr bool isgreaterequal(T x, T y) noexcept { return x >= y; }
template <class T> constexpr bool isless(T x, T y) noexcept { return x < y; }
template <class T> constexpr bool islessequal(T x, T y) noexcept { return x <= y; }
template <class T> constexpr bool islessgreater(T x, T y) noexcept { return x < y || x > y; }
template <class T> constexpr bool isunordered(T x, T y) noexcept {
  return scalar::isnan(x) || scalar::isnan(y);
}
template <class T> constexpr bool isordered(T x, T y) noexcept {
  return !scalar::isunordered(x, y);
}

/// An integer counts as true when its highest bit is set.
template <class T> constexpr bool is_set(T x) noexcept {
  if constexpr (std::is_same_v<T, bool>)
    return x;
  else
    return (bits_of(x) >> (8 * sizeof(T) - 1)) != 0;
}

} // namespace scalar

/// Whether some element of a row, or else the scalar itself, has the given truth.
template <class A> constexpr bool has_truth(const A& a, bool wanted) noexcept {
  if constexpr (shaped<A>) {
    constexpr int count = A::size();
    bool found = false;
#pragma GCC unroll 16
    for (int i = 0; i < count; ++i) found |= scalar::is_set(a[i]) == wanted;
    return found;
  } else if constexpr (std::is_same_v<A, bool>) {
    return a == wanted;
  } else {
    return scalar::is_set(static_cast<number_t<A>>(a)) == wanted;
  }
}

template <class... A> using verdict_t = std::conditional_t<is_vec<common_t<A...>>, int, bool>;

} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QUIESCE_RELATION(name, count)                                                              \
  template <class... A>                                                                            \
    requires detail::reals<count, A...>                                                            \
  constexpr auto name(A... args) noexcept {                                                        \
    using whole = detail::real_t<A...>;                                                            \
    return detail::apply_as<whole, detail::mask_t<whole>>(                                         \
        [](auto... x) { return detail::truth<whole>(detail::scalar::name(x...)); }, args...);      \
  }
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_RELATION(isfinite, 1)
QUIESCE_RELATION(isinf, 1)
QUIESCE_RELATION(isnan, 1)
QUIESCE_RELATION(isnormal, 1)
QUIESCE_RELATION(signbit, 1)
QUIESCE_RELATION(isequal, 2)
QUIESCE_RELATION(isnotequal, 2)
QUIESCE_RELATION(isgreater, 2)
QUIESCE_RELATION(isgreaterequal, 2)
QUIESCE_RELATION(isless, 2)
QUIESCE_RELATION(islessequal, 2)
QUIESCE_RELATION(islessgreater, 2)
QUIESCE_RELATION(isordered, 2)
QUIESCE_RELATION(isunordered, 2)

#undef QUIESCE_RELATION

template <class... A>
  requires detail::integers<1, A...>
constexpr detail::verdict_t<A...> any(A... args) noexcept {
  return detail::has_truth(args..., true);
}

template <class... A>
  requires detail::integers<1, A...>
constexpr detail::verdict_t<A...> all(A... args) noexcept {
  return !detail::has_truth(args..., false);
}

/// Each bit comes from the second argument where the third has it set, and else from the first.
template <class... A>
  requires detail::numbers<3, A...>
constexpr auto bitselect(A... args) noexcept {
  return detail::apply_as<detail::common_t<A...>>(
      [](auto a, auto b, auto c) {
        using detail::bits_of;
        const auto bits = bits_of(a) ^ ((bits_of(a) ^ bits_of(b)) & bits_of(c));
        return std::bit_cast<decltype(a)>(static_cast<decltype(bits_of(a))>(bits));
      },
      args...);
}

template <detail::unshaped A, detail::unshaped B>
  requires detail::numbers<2, A, B>
constexpr auto select(A if_false, B if_true, bool condition) noexcept {
  using common = detail::common_t<A, B>;
  return condition ? static_cast<common>(if_true) : static_cast<common>(if_false);
}

template <class A, class B, detail::shaped Mask, class Whole = detail::common_t<A, B>>
  requires detail::integers<1, Mask> &&
           detail::shaped_as<Mask, detail::with_element_t<Whole, typename Mask::value_type>>
constexpr Whole select(A if_false, B if_true, Mask condition) noexcept {
  return detail::elementwise<Whole>(
      [](auto a, auto b, auto c) { return detail::scalar::is_set(c) ? b : a; },
      detail::spread<Whole>(if_false), detail::spread<Whole>(if_true), condition);
}

} // namespace sycl
