// Looks at A before it is factorised, and scales it so that a choice of units is not taken for
// singularity. All factors are powers of two, so scaling rounds only elements that underflow.
#pragma once

#include <quiesce/views.hpp>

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

template <class T> void multiply(std::span<T> x, std::span<const double> factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors[i];
}

template <class T> void divide(std::span<T> x, std::span<const double> factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] /= factors[i];
}

} // namespace quiesce::cli
