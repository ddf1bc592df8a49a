// Scales a whole matrix away from the ends of the floating-point range, as LAPACK's gels does.
#pragma once

#include "frontends/linalg/tasks/collective_int.hpp"

namespace quiesce::linalg {

/// A power of two, which is 1 unless the largest element of a matrix is tiny or huge. Every rank
/// makes it at the same point.
template <class T> class range_scaling {
public:
  range_scaling(tile_tasks<T>& tasks, const matrix<T>& measured);

  /// `tasks.finish()` covers these.
  void multiply(matrix<T>& a) const { apply(safe_range<T>::of_values(), a); }
  void divide(matrix<T>& a) const { apply(safe_range<T>::of_values().inverse(), a); }

private:
  void apply(const safe_range<T>& range, matrix<T>& a) const;

  tile_tasks<T>& tasks_;
  collective_int flags_;
};

} // namespace quiesce::linalg
