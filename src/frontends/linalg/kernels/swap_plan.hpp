// Turns LAPACK's pivots, which are swaps one after another, into three rounds of swaps that are
// independent within each round. A GPU then makes a round's swaps at once, and each rank its own.
//
// Of a block of pivots, only the block's own rows ever end up below it. So two rounds permute the
// block's rows among themselves, and in the third each is swapped with at most one row below.
#pragma once

#include "frontends/linalg/kernels/arguments.hpp"

#include <span>

namespace quiesce::linalg {

inline constexpr std::size_t swap_rounds = 3;

/// The row that `row` is swapped with, if LAPACK gives `pivot` for a panel of `rows`. A column of
/// NaNs has no largest element, and libraries may then give any index.
inline std::size_t partner_of(std::size_t row, int pivot, interval rows) noexcept {
  const std::size_t partner = rows.first + static_cast<std::size_t>(pivot) - 1;
  return partner >= row && partner < rows.last ? partner : row;
}

/// Row `first + i` of the matrix is swapped with row `pivots[i]`, which is not above it. `plan`
/// gets a round after another, each as `row_swaps::partners`, with -1 for a row that starts no
/// swap.
void plan_swaps(std::size_t first, std::span<const std::size_t> pivots, std::span<int> plan);

} // namespace quiesce::linalg
