// The tasks of substitution, for the routines that have some.
#pragma once

#include "frontends/linalg/tasks/tile_tasks.hpp"

namespace quiesce::linalg {

/// Cuts a stretch of the diagonal of `a` into blocks that each lie in one tile. They are its tiles,
/// unless those are not square or are wider than `widest`.
template <class T>
std::vector<interval> diagonal_blocks(const matrix<T>& a, interval stretch,
                                      std::size_t widest = SIZE_MAX) {
  std::vector<interval> blocks;
  for (std::size_t first = stretch.first; first < stretch.last; first = blocks.back().last) {
    const interval down = in_tile({first, stretch.last}, first / a.tile_height(), a.tile_height());
    const std::size_t left = in_tile(down, first / a.tile_width(), a.tile_width()).size();
    blocks.push_back({first, first + std::min(even_part(left, widest, 16), widest)});
  }
  return blocks;
}

/// The lanes of B are its columns of tiles if A is on the left, else its rows. They are
/// independent.
struct substitution_step {
  /// A block of the diagonal of A.
  interval found;
  /// The elements of each lane from which those are then eliminated.
  interval rest;
  interval lanes;
  /// Of the elimination. The two tasks that the next step waits for get up to 2 more.
  int priority = 0;
};

/// `tasks.finish()` covers the unknowns that it finds. A and B may be parts of one matrix.
template <class T>
void submit_step(tile_tasks<T>& tasks, const triangular_arguments<T>& how, const matrix<T>& a,
                 matrix<T>& b, const substitution_step& step);

/// As `trsm`, on operands that have been checked. `tasks.finish()` covers it. A tall A stands for
/// its top square, and so much of B is used.
template <class T>
void submit_trsm(tile_tasks<T>& tasks, const triangular_arguments<T>& how, const matrix<T>& a,
                 matrix<T>& b);

/// The same for `trmm`.
template <class T>
void submit_trmm(tile_tasks<T>& tasks, const triangular_arguments<T>& how, const matrix<T>& a,
                 matrix<T>& b);

} // namespace quiesce::linalg
