// Finds a zero on the diagonal of a triangular factor, and has the solves with it fail.
#pragma once

#include "linalg/tile_tasks.hpp"

namespace quiesce::linalg {

/// Data without a meaningful value, which is poisoned with `singular_matrix` for the first zero on
/// the diagonal of `a`, if there is one. The factors stay usable.
template <class T> class diagonal_check {
public:
  /// Every rank makes it at the same point.
  diagonal_check(tile_tasks<T>& tasks, const matrix<T>& a);

  /// Checks the next stretch. `tasks.finish()` covers that on the rank that has tile (0, 0).
  void add(interval stretch);
  const data<int>& outcome() const noexcept { return outcome_; }

private:
  tile_tasks<T>& tasks_;
  const matrix<T>& a_;
  data<int> outcome_;
};

/// Has `b` share the poison of `outcome`, if it has any.
template <class T> void depend_on(tile_tasks<T>& tasks, const data<int>& outcome, matrix<T>& b);

} // namespace quiesce::linalg
