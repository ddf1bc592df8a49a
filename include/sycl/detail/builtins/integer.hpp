// The integer built-ins, but for abs, min, max and clamp, which common.hpp has for every number.
#pragma once

#include <sycl/detail/builtins/arguments.hpp>

#include <limits>

namespace sycl {
namespace detail {

/// Where the result depends on the width, scalars of several widths have no one right answer.
template <std::size_t Count, class... A>
concept integers_of_one_width =
    integers<Count, A...> &&
    (shaped<common_t<A...>> || ((sizeof(number_t<A>) == sizeof(common_t<A...>)) && ...));

namespace scalar {

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

template <class T> inline constexpr int width = 8 * sizeof(T);

/// Holds any product of two `T` plus a third.
template <class T>
using product_t = std::conditional_t<std::is_signed_v<T>,
                                     std::conditional_t<sizeof(T) == 8, int128, std::int64_t>,
                                     std::conditional_t<sizeof(T) == 8, uint128, std::uint64_t>>;

/// `x` in a type whose arithmetic wraps around.
template <class T> constexpr auto modular(T x) noexcept { return bits_of(x) + 0U; }

template <class T> constexpr T abs_diff(T x, T y) noexcept {
  return static_cast<T>(x < y ? modular(y) - modular(x) : modular(x) - modular(y));
}

template <class T> constexpr T add_sat(T x, T y) noexcept {
  using limits = std::numeric_limits<T>;
  if (y > 0) return x > limits::max() - y ? limits::max() : static_cast<T>(x + y);
  return x < limits::min() - y ? limits::min() : static_cast<T>(x + y);
}
template <class T> constexpr T sub_sat(T x, T y) noexcept {
  using limits = std::numeric_limits<T>;
  if (y > 0) return x < limits::min() + y ? limits::min() : static_cast<T>(x - y);
  return x > limits::max() + y ? limits::max() : static_cast<T>(x - y);
}
template <class T> constexpr T mad_sat(T a, T b, T c) noexcept {
  constexpr product_t<T> least = +std::numeric_limits<T>::min();
  constexpr product_t<T> most = +std::numeric_limits<T>::max();
  const product_t<T> exact = static_cast<product_t<T>>(+a) * b + c;
  return static_cast<T>(exact > most ? most : exact < least ? least : exact);
}

template <class T> constexpr T hadd(T x, T y) noexcept {
  return static_cast<T>((x & y) + ((x ^ y) >> 1));
}
template <class T> constexpr T rhadd(T x, T y) noexcept {
  return static_cast<T>((x | y) - ((x ^ y) >> 1));
}

template <class T> constexpr T mul_hi(T x, T y) noexcept {
  return static_cast<T>((static_cast<product_t<T>>(+x) * y) >> width<T>);
}
template <class T> constexpr T mad_hi(T a, T b, T c) noexcept {
  return static_cast<T>(modular(scalar::mul_hi(a, b)) + modular(c));
}
template <class T> constexpr T mul24(T x, T y) noexcept {
  return static_cast<T>(modular(x) * modular(y));
}
template <class T> constexpr T mad24(T x, T y, T z) noexcept {
  return static_cast<T>(modular(x) * modular(y) + modular(z));
}

template <class T> constexpr int clz(T x) noexcept { return std::countl_zero(bits_of(x)); }
template <class T> constexpr int ctz(T x) noexcept { return std::countr_zero(bits_of(x)); }
template <class T> constexpr int popcount(T x) noexcept { return std::popcount(bits_of(x)); }

} // namespace scalar
} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define QUIESCE_INTEGER(name, count, accepted)                                                     \
  template <class... A>                                                                            \
    requires detail::accepted<count, A...>                                                         \
  constexpr auto name(A... args) noexcept {                                                        \
    return detail::apply_as<detail::common_t<A...>>(                                               \
        [](auto... x) { return detail::scalar::name(x...); }, args...);                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

QUIESCE_INTEGER(clz, 1, integers)
QUIESCE_INTEGER(ctz, 1, integers)
QUIESCE_INTEGER(popcount, 1, integers)
QUIESCE_INTEGER(abs_diff, 2, integers)
QUIESCE_INTEGER(hadd, 2, integers)
QUIESCE_INTEGER(rhadd, 2, integers)
QUIESCE_INTEGER(mul24, 2, integers)
QUIESCE_INTEGER(mad24, 3, integers)
QUIESCE_INTEGER(add_sat, 2, integers_of_one_width)
QUIESCE_INTEGER(sub_sat, 2, integers_of_one_width)
QUIESCE_INTEGER(mul_hi, 2, integers_of_one_width)
QUIESCE_INTEGER(mad_hi, 3, integers_of_one_width)
QUIESCE_INTEGER(mad_sat, 3, integers_of_one_width)

#undef QUIESCE_INTEGER

/// Rotates left within the width of `value`, whatever the type of `count`.
template <class Value, class Count>
  requires detail::integers<2, Value, Count> && (detail::shaped<Value> || !detail::shaped<Count>)
constexpr auto rotate(Value value, Count count) noexcept {
  return detail::apply_as<detail::common_t<Value>>(
      [](auto x, auto n) { return std::rotl(detail::bits_of(x), static_cast<int>(n & 63)); }, value,
      count);
}

/// Joins two halves into an integer of twice the width, with the signedness of `hi`.
template <class Hi, class Lo, class Whole = detail::common_t<Hi>,
          class T = detail::element_t<Whole>>
  requires std::is_integral_v<T> && (sizeof(T) < 8) &&
           std::is_same_v<detail::common_t<Lo>,
                          detail::with_element_t<Whole, detail::unsigned_of_size<sizeof(T)>>>
constexpr auto upsample(Hi hi, Lo lo) noexcept {
  using bits = detail::unsigned_of_size<2 * sizeof(T)>;
  using joined = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<bits>, bits>;
  return detail::elementwise<detail::with_element_t<Whole, joined>>(
      [](T high, bits low) {
        return (bits{detail::bits_of(high)} << detail::scalar::width<T>) | low;
      },
      detail::spread<Whole>(hi), detail::spread<detail::common_t<Lo>>(lo));
}

} // namespace sycl
