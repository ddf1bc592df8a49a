// A matrix S on rank 0 and its factors on the grid. Every rank makes every call, and each call
// waits.
#pragma once

#include "tools/cli/solve/root_matrix.hpp"

namespace quiesce::cli {

template <class T> class linear_system {
public:
  /// `s` is not empty.
  linear_system(runtime& rt, const linalg::grid& grid, const root_matrix<T>& s, std::size_t tile);

  std::size_t rows() const noexcept { return s_.rows(); }
  std::size_t columns() const noexcept { return s_.columns(); }

  /// Replaces any earlier factors. Throws `not_positive_definite` or `singular_matrix`.
  void factorise(method how);
  /// Factorises by LU, unless that has been done. False if there is a zero pivot.
  bool try_lu();
  /// After LU, the largest magnitude in U. It is near 1 if the elimination was stable.
  double largest_in_u();
  /// The pseudo-inverse of op(S), times B. Throws `singular_matrix`.
  root_matrix<T> solve(linalg::op how, const root_matrix<T>& b);
  /// Y = op(S) X + beta Y.
  void multiply(linalg::op how, const root_matrix<T>& x, double beta, root_matrix<T>& y);

private:
  runtime& rt_;
  linalg::grid grid_;
  std::size_t tile_;
  linalg::matrix<T> s_;
  method method_ = method::automatic;
  bool factorised_ = false;
  /// The runtime's own, so that it need never leave a GPU. For a wide S it is that of the adjoint.
  linalg::matrix<T> factors_;
  linalg::pivots pivots_;
  linalg::reflectors<T> reflectors_;
};

} // namespace quiesce::cli
