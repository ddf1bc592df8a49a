// The tasks of a triangular solve, for the routines that end in one.
#pragma once

#include "linalg/tile_tasks.hpp"

namespace quiesce::linalg {

/// As `trsm`, on operands that have been checked. `tasks.finish()` covers it.
template <class T>
void submit_trsm(tile_tasks<T>& tasks, const trsm_arguments<T>& how, const matrix<T>& a,
                 matrix<T>& b);

} // namespace quiesce::linalg
