// Decides whether the R of a QR factorisation has full rank, from what R does to a few vectors.
//
// QR is exact for a matrix whose columns differ from A's by some roundings of their own lengths.
// With those lengths in the diagonal matrix D, A may therefore be deficient if the norm of D R^-1
// is near 1 / eps. The power method estimates that norm. R's diagonal alone would miss a short
// column that is the difference of two long ones.
#pragma once

#include "frontends/linalg/kernels/scalars.hpp"

#include <random>
#include <vector>

namespace quiesce::linalg {

/// Each step takes the vectors after the operation that it names, and prepares them for the next.
/// Their scale is chosen so that nothing overflows for an R of full rank.
template <class T> class rank_estimate {
public:
  static constexpr std::size_t vectors = 4;

  /// `rows` are those of A.
  rank_estimate(std::size_t rows, double rcond) noexcept;

  void start(matrix_view<T> x);
  /// After R^H. It finds D.
  void weigh_columns(matrix_view<T> x);
  /// These two are only for an `rcond` above zero, after R and then after R^H. They find R's norm,
  /// and raise D to its share of that.
  void normalise(matrix_view<T> x);
  void weigh_matrix(matrix_view<T> x);
  /// After R^-H.
  void prepare_solve(matrix_view<T> x);
  /// After R^-1. It throws `singular_matrix`, or else prepares for another R^-H.
  void judge(matrix_view<T> x);

private:
  void randomise(matrix_view<T> x);
  void aim(matrix_view<T> x) const;

  long double tolerance_;
  double rcond_;
  std::vector<long double> lengths_;
  std::minstd_rand engine_;
};

} // namespace quiesce::linalg
