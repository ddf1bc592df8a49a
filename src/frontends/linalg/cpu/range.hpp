// Arithmetic in host memory on numbers near the ends of the floating-point range.
#pragma once

#include "frontends/linalg/kernels/arguments.hpp"
#include "frontends/linalg/kernels/safe_range.hpp"
#include "frontends/linalg/kernels/scalars.hpp"

namespace quiesce::linalg {

template <class T> int flags_in(const safe_range<T>& range, matrix_view<const T> a) noexcept {
  int flags = 0;
  for (std::size_t j = 0; j < a.columns(); ++j) {
    for (std::size_t i = 0; i < a.rows(); ++i) flags |= range.flags_of(a(i, j));
  }
  return flags;
}

template <class T> void multiply_by(real_t<T> factor, matrix_view<T> a) noexcept {
  for (std::size_t j = 0; j < a.columns() && factor != 1; ++j) {
    for (std::size_t i = 0; i < a.rows(); ++i) a(i, j) *= factor;
  }
}

/// Whether the reciprocal of an element on the diagonal may overflow or underflow.
template <class T> bool has_extreme_diagonal(matrix_view<const T> a) noexcept {
  const auto range = safe_range<T>::of_values();
  for (std::size_t i = 0; i < a.rows(); ++i) {
    if (range.factor_for(range.flags_of(a(i, i))) != 1) return true;
  }
  return false;
}

/// A slow trsm for such a diagonal. It divides, and in a type with a wider range.
template <class T>
void substitute(const triangular_arguments<T>& how, matrix_view<const T> a, matrix_view<T> b) {
  const bool left = how.side_a == side::left;
  // The weight of unknown j in equation i.
  const auto weight = [&](std::size_t i, std::size_t j) {
    const T stored = left == (how.op_a == op::none) ? a(i, j) : a(j, i);
    return extended_t<T>(how.op_a == op::adjoint ? conjugate(stored) : stored);
  };
  const std::size_t order = a.rows();
  const auto index = [&](std::size_t step) { return how.runs_forward() ? step : order - 1 - step; };
  for (std::size_t system = 0; system < (left ? b.columns() : b.rows()); ++system) {
    const auto x = [&](std::size_t i) -> T& { return left ? b(i, system) : b(system, i); };
    for (std::size_t step = 0; step < order; ++step) {
      const std::size_t i = index(step);
      extended_t<T> rest = extended_t<T>(how.alpha) * extended_t<T>(x(i));
      for (std::size_t earlier = 0; earlier < step; ++earlier)
        rest -= weight(i, index(earlier)) * extended_t<T>(x(index(earlier)));
      x(i) = static_cast<T>(rest / weight(i, i));
    }
  }
}

} // namespace quiesce::linalg
