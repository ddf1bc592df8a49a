// sycl::vec, a short aligned vector of scalars.
#pragma once

#include <sycl/detail/values/swizzle.hpp>

namespace sycl {

/// Names for the indices of a swizzle.
struct elem {
  static constexpr int x = 0, y = 1, z = 2, w = 3;
  static constexpr int r = 0, g = 1, b = 2, a = 3;
  static constexpr int s0 = 0, s1 = 1, s2 = 2, s3 = 3, s4 = 4, s5 = 5, s6 = 6, s7 = 7, s8 = 8;
  // NOLINTNEXTLINE(readability-identifier-naming): the specification's names.
  static constexpr int s9 = 9, sA = 10, sB = 11, sC = 12, sD = 13, sE = 14, sF = 15;
};

template <class T, int N>
class [[gnu::may_alias]] vec : public detail::vec_interface<vec<T, N>, T, N> {
  static_assert(detail::is_vec_size(N), "a sycl::vec has 1, 2, 3, 4, 8 or 16 elements");
  static_assert(detail::arithmetic<T> || std::is_same_v<T, std::byte>,
                "the elements of a sycl::vec are of an arithmetic type, half, bfloat16 or "
                "std::byte; sycl::marray takes others");
  using base = detail::vec_interface<vec, T, N>;
  friend base;

public:
  /// Leaves the elements unset, as for a scalar; `vec{}` is all zeros.
  vec() = default;

  explicit(N > 1) constexpr vec(const T& each) noexcept : elements_{} {
#pragma GCC unroll 16
    for (int i = 0; i < N; ++i) elements_[i] = each;
  }

  /// From any row of scalars, vecs and swizzles that has `N` elements in all.
  template <class First, class... Rest>
    requires detail::fills<vec, N, First, Rest...>
  constexpr vec(const First& first, const Rest&... rest) : elements_{} {
    detail::append_all<vec>(elements_, first, rest...);
  }

  template <class A>
    requires(!detail::shaped_as<A, vec> && std::is_convertible_v<const A&, T>)
  constexpr vec& operator=(const A& each) {
    return *this = vec(static_cast<T>(each));
  }

  /// Not in the specification, but DPC++ has it.
  template <class U>
    requires(N > 1 && !std::is_same_v<U, T> && std::is_convertible_v<U, T>)
  constexpr vec& operator=(const vec<U, N>& other) noexcept {
    return *this = other.template convert<T>();
  }

  constexpr T& operator[](int index) noexcept { return elements_[index]; }
  constexpr const T& operator[](int index) const noexcept { return elements_[index]; }

  template <auto... Space, detail::memory_of<T> Memory>
  constexpr void load(std::size_t offset, Memory&& from) {
    *this = base::read(offset, from);
  }

private:
  template <int... Index> constexpr auto view() noexcept {
    return detail::swizzle_view<vec, Index...>(*this);
  }
  template <int... Index> constexpr auto view() const noexcept {
    return detail::swizzle_view<const vec, Index...>(*this);
  }

  alignas(base::byte_size() < 64 ? base::byte_size() : 64) T elements_[N == 3 ? 4 : N];
};

template <class T, class... U>
  requires(detail::arithmetic<T> || std::is_same_v<T, std::byte>) && (std::is_same_v<T, U> && ...)
vec(T, U...) -> vec<T, sizeof...(U) + 1>;
template <class Vec, int... Index>
vec(detail::swizzle_view<Vec, Index...>) -> vec<typename Vec::value_type, sizeof...(Index)>;

} // namespace sycl
