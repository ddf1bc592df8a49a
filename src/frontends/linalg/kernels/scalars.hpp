// What lets one template serve the four element types.
#pragma once

#include <quiesce/linalg/matrix.hpp>

#include <complex>
#include <type_traits>

namespace quiesce::linalg {

template <class T> inline constexpr bool is_complex = !std::is_same_v<T, real_t<T>>;

/// In this type, products of two elements neither overflow nor underflow.
template <class T>
using extended_t = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;

/// The real operations in so many multiply-adds.
template <class T> constexpr double flops_of(double products) noexcept {
  return (is_complex<T> ? 8 : 2) * products;
}

/// Unlike `std::conj`, it keeps a real number real.
template <class T> T conjugate(T value) noexcept {
  if constexpr (is_complex<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

/// Of a library's four versions of a function, the one for `T`.
template <class T> constexpr auto version_for(auto s, auto d, auto c, auto z) noexcept {
  if constexpr (std::is_same_v<T, float>) {
    return s;
  } else if constexpr (std::is_same_v<T, double>) {
    return d;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return c;
  } else {
    return z;
  }
}

} // namespace quiesce::linalg

/// Applies `instantiate` to each element type.
#define QUIESCE_FOR_EACH_SCALAR(instantiate)                                                       \
  instantiate(float) instantiate(double) instantiate(std::complex<float>)                          \
      instantiate(std::complex<double>)
