// Finds out whether a triangular factor is singular, so that the solves with it can fail.
#pragma once

#include "frontends/linalg/tasks/collective_int.hpp"

namespace quiesce::linalg {

/// Every rank makes it at the same point, and makes the same calls. The factors stay usable.
template <class T> class singularity_check {
public:
  singularity_check(tile_tasks<T>& tasks, const matrix<T>& a);

  /// Looks for a zero in the next stretch of the diagonal.
  void add_diagonal(interval stretch);
  /// Looks for a column of the R of a QR factorisation that only rounding keeps from being a
  /// combination of the others. A singular value of at most `rcond` times the largest counts too.
  void add_rank(double rcond);
  /// The last call. It gives this rank data without a meaningful value, which is poisoned with
  /// `singular_matrix` for the first finding, if there is one.
  data<int> outcome() const;

private:
  tile_tasks<T>& tasks_;
  const matrix<T>& a_;
  collective_int outcome_;
};

} // namespace quiesce::linalg
