// The geometric built-ins, which take a row of numbers as a point or a direction.
#pragma once

#include <sycl/detail/builtins/arguments.hpp>
#include <sycl/detail/builtins/scalar_math.hpp>

namespace sycl {
namespace detail::geometry {

template <class Whole> inline constexpr std::size_t dimensions = 1;
template <shaped Whole> inline constexpr std::size_t dimensions<Whole> = Whole::size();

/// The type that `Whole` does its plain arithmetic in.
template <class Whole> using plain_t = decltype(widen(std::declval<element_t<Whole>>()));

/// The coordinates of `p`, taken as a `Whole`, in the type `T`.
template <class T, class Whole, class A> constexpr auto point(const A& p) noexcept {
  using result = marray<T, dimensions<Whole>>;
  if constexpr (shaped<Whole>)
    return detail::elementwise<result>([](auto x) { return x; }, detail::spread<Whole>(p));
  else
    return result(static_cast<T>(static_cast<Whole>(p)));
}

template <class Whole, class Point> constexpr Whole from_point(const Point& p) noexcept {
  if constexpr (shaped<Whole>)
    return detail::elementwise<Whole>([](auto x) { return x; }, p);
  else
    return static_cast<Whole>(p[0]);
}

template <class T, std::size_t N>
constexpr T dot(const marray<T, N>& p, const marray<T, N>& q) noexcept {
  T sum = p[0] * q[0];
#pragma GCC unroll 16
  for (std::size_t i = 1; i < N; ++i) sum += p[i] * q[i];
  return sum;
}

/// Multiplies `p` by a power of two that keeps its squares in range, and returns that power.
/// The squares of narrower types always fit in a double.
template <class Whole, std::size_t N> inline double bring_in_range(marray<double, N>& p) noexcept {
  if constexpr (std::is_same_v<element_t<Whole>, double>) {
    const double squares = geometry::dot(p, p);
    const double scale = squares > 0x1p900 ? 0x1p-600 : squares < 0x1p-900 ? 0x1p600 : 1;
    // Through ldexp, since -ffast-math would take a factor out of the squares again.
    if (scale != 1) [[unlikely]]
      for (double& x : p) x = std::ldexp(x, scale < 1 ? -600 : 600);
    return scale;
  } else {
    return 1;
  }
}

template <class Whole, std::size_t N> inline auto length(const marray<double, N>& from) noexcept {
  marray<double, N> p = from;
  const double scale = bring_in_range<Whole>(p);
  return static_cast<element_t<Whole>>(std::sqrt(geometry::dot(p, p)) / scale);
}

/// The zero vector stays as it is.
template <class T, std::size_t N> inline marray<T, N> unit(const marray<T, N>& p) noexcept {
  const T squares = geometry::dot(p, p);
  return p * (squares == 0 ? 1 : 1 / std::sqrt(squares));
}

} // namespace detail::geometry

template <class... A>
  requires detail::reals<2, A...>
constexpr auto dot(A... args) noexcept {
  using namespace detail::geometry;
  using whole = detail::real_t<A...>;
  return static_cast<detail::element_t<whole>>(
      detail::geometry::dot(point<plain_t<whole>, whole>(args)...));
}

template <class... A>
  requires detail::reals<2, A...> &&
           (detail::real_t<A...>::size() == 3 || detail::real_t<A...>::size() == 4)
constexpr auto cross(A... args) noexcept {
  using namespace detail::geometry;
  using whole = detail::real_t<A...>;
  const auto product = [](const auto& p, const auto& q) {
    whole result{};
    result[0] = p[1] * q[2] - p[2] * q[1];
    result[1] = p[2] * q[0] - p[0] * q[2];
    result[2] = p[0] * q[1] - p[1] * q[0];
    return result;
  };
  return product(point<plain_t<whole>, whole>(args)...);
}

// These three neither overflow nor underflow on the way to a result that is in range.

template <class... A>
  requires detail::reals<1, A...>
inline auto length(A... args) noexcept {
  using whole = detail::real_t<A...>;
  return detail::geometry::length<whole>(detail::geometry::point<double, whole>(args)...);
}

template <class... A>
  requires detail::reals<2, A...>
inline auto distance(A... args) noexcept {
  using whole = detail::real_t<A...>;
  return detail::geometry::length<whole>((... - detail::geometry::point<double, whole>(args)));
}

template <class... A>
  requires detail::reals<1, A...>
inline auto normalize(A... args) noexcept {
  using namespace detail::geometry;
  using whole = detail::real_t<A...>;
  auto p = point<double, whole>(args...);
  bring_in_range<whole>(p);
  return from_point<whole>(unit(p));
}

// These three give up that care for speed.

template <class... A>
  requires detail::reals<1, A...>
inline auto fast_length(A... args) noexcept {
  using namespace detail::geometry;
  using whole = detail::real_t<A...>;
  const auto p = point<plain_t<whole>, whole>(args...);
  return static_cast<detail::element_t<whole>>(std::sqrt(detail::geometry::dot(p, p)));
}

template <class... A>
  requires detail::reals<2, A...>
inline auto fast_distance(A... args) noexcept {
  return sycl::fast_length((... - detail::spread<detail::real_t<A...>>(args)));
}

template <class... A>
  requires detail::reals<1, A...>
inline auto fast_normalize(A... args) noexcept {
  using namespace detail::geometry;
  using whole = detail::real_t<A...>;
  return from_point<whole>(unit(point<plain_t<whole>, whole>(args...)));
}

} // namespace sycl
