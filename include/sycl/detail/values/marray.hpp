// sycl::marray, an array of any length with arithmetic on its elements.
#pragma once

#include <sycl/detail/values/operators.hpp>

namespace sycl {

template <class T, std::size_t N> class marray : detail::operators::enabled_for<marray<T, N>> {
  static_assert(N > 0, "a sycl::marray has at least one element");

public:
  using value_type = T;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  using const_iterator = const T*;
  using whole_type = marray;

  constexpr marray() = default;

  explicit constexpr marray(const T& each) {
    for (T& element : elements_) element = each;
  }

  /// From any row of scalars and marrays that has `N` elements in all.
  template <class First, class... Rest>
    requires detail::fills<marray, N, First, Rest...>
  constexpr marray(const First& first, const Rest&... rest) {
    detail::append_all<marray>(elements_, first, rest...);
  }

  template <class A>
    requires(!detail::shaped_as<A, marray> && std::is_convertible_v<const A&, T>)
  constexpr marray& operator=(const A& each) {
    return *this = marray(static_cast<T>(each));
  }

  constexpr operator T() const
    requires(N == 1)
  {
    return elements_[0];
  }

  static constexpr std::size_t size() noexcept { return N; }

  constexpr T& operator[](std::size_t index) noexcept { return elements_[index]; }
  constexpr const T& operator[](std::size_t index) const noexcept { return elements_[index]; }

  constexpr T* begin() noexcept { return elements_; }
  constexpr const T* begin() const noexcept { return elements_; }
  constexpr T* end() noexcept { return elements_ + N; }
  constexpr const T* end() const noexcept { return elements_ + N; }

private:
  T elements_[N]{};
};

template <class T, class... U>
  requires(!detail::shaped<T>) && (std::is_same_v<T, U> && ...)
marray(T, U...) -> marray<T, sizeof...(U) + 1>;

} // namespace sycl
