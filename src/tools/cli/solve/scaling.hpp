// Looks at A before it is factorised, and scales it so that a choice of units is not taken for
// singularity. All factors are powers of two, so scaling rounds only elements that underflow.
#pragma once

#include <quiesce/views.hpp>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace quiesce::cli {

struct symmetry {
  /// Two elements that keep the matrix from being Hermitian, if any. They may differ by what
  /// rounding does to a computed product such as Q D Q^H, whose errors scale with the diagonal.
  std::optional<std::string> counterexample;
  /// It is Hermitian, and none of its principal minors of order 1 or 2 rules that out.
  bool may_be_definite = true;
};

template <class T> symmetry symmetry_of(matrix_view<const T> a);

/// The matrix that is factorised is S = diag(rows) A diag(columns).
struct scaling {
  std::vector<double> rows;
  std::vector<double> columns;
  /// The infinity norms of A and of its adjoint.
  long double row_norm = 0;
  long double column_norm = 0;
};

enum class scaled_by : std::uint8_t { nothing, diagonal, largest_elements };

/// Turns A into S. A tall matrix keeps its rows and a wide one its columns, since the solution
/// depends on their weights.
template <class T> scaling equilibrate(matrix_view<T> a, scaled_by how);

/// Multiplies the rows and the columns of `a` by their factors.
template <class T> void apply_scaling(const scaling& scales, matrix_view<T> a);

/// Turns a column of B into one for S, with elements of about 1 at most. The exponent that it
/// returns is for `unscale_solution`, which turns the solution into a column of X, or is false if
/// all of that underflows.
template <class T> int scale_right_side(std::span<T> b, const scaling& scales);
template <class T> bool unscale_solution(std::span<T> y, const scaling& scales, int exponent);

/// The largest magnitude in `x` once it is multiplied by `factors`, or divided.
template <class T>
long double largest_in(std::span<const T> x, std::span<const double> factors,
                       bool divided = false) {
  long double largest = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double size = std::abs(x[i]);
    largest = std::max(largest, divided ? size / factors[i] : size * factors[i]);
  }
  return largest;
}

} // namespace quiesce::cli
