// When numbers are too near the ends of the floating-point range for some step, and the power of
// two that moves them away. Multiplying by it rounds nothing that does not underflow.
#pragma once

#include <quiesce/linalg/matrix.hpp>

#include <cmath>
#include <complex>
#include <limits>

namespace quiesce::linalg {

/// Some numbers are described by the union of their flags. They are scaled `down` if one is huge,
/// and `up` if one is tiny, but not zero, and none is large.
template <class T> struct safe_range {
  using real = real_t<T>;
  static constexpr int has_tiny = 1;
  static constexpr int has_large = 2;
  static constexpr int has_huge = 4;

  /// For a divisor, whose reciprocal BLAS takes, and for a matrix as a whole.
  static safe_range of_values() noexcept {
    const real least = power(digits + 4 - top);
    return {least, least, power(top - digits), power(2 * digits), power(-digits)};
  }
  /// For a column of LU, in which any element may become the divisor.
  static safe_range of_pivots() noexcept {
    return {power(digits + 4 - top), power(top - (3 * digits)), power(top - 16), power(2 * digits),
            power(-16)};
  }
  /// For a column whose squares are added up.
  static safe_range of_squares() noexcept {
    const real least = power(-top / 4);
    return {least, least, power(top / 4), power(5 * top / 8), power(-5 * top / 8)};
  }

  /// Its factors undo those of this one.
  safe_range inverse() const noexcept { return {tiny, large, huge, 1 / up, 1 / down}; }

  int flags_of(T value) const noexcept {
    return flags_of_size(std::abs(std::real(value))) | flags_of_size(std::abs(std::imag(value)));
  }
  real factor_for(int flags) const noexcept {
    return (flags & has_huge) != 0 ? down : flags == has_tiny ? up : 1;
  }

  real tiny;
  real large;
  real huge;
  real up;
  real down;

private:
  static constexpr int digits = std::numeric_limits<real>::digits;
  static constexpr int top = std::numeric_limits<real>::max_exponent;

  static real power(int exponent) noexcept { return std::ldexp(real(1), exponent); }
  int flags_of_size(real size) const noexcept {
    return (size > 0 && size < tiny ? has_tiny : 0) | (size >= large ? has_large : 0) |
           (size >= huge ? has_huge : 0);
  }
};

} // namespace quiesce::linalg
