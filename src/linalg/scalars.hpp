// What lets one template serve the four element types.
#pragma once

#include <quiesce/linalg/matrix.hpp>

#include <complex>
#include <type_traits>

namespace quiesce::linalg {

template <class T> inline constexpr bool is_complex = !std::is_same_v<T, real_t<T>>;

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
