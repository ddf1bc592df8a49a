// Turns LAPACK's pivots, which are swaps one after another, into three rounds of swaps that are
// independent within each round. A GPU then makes a round's swaps at once, and each rank its own.
//
// Of a block of pivots, only the block's own rows ever end up below it. So two rounds permute the
// block's rows among themselves, and in the third each is swapped with at most one row below.
#pragma once

#include "linalg/kernel_arguments.hpp"

#include <span>

namespace quiesce::linalg {

inline constexpr std::size_t swap_rounds = 3;

/// Row `first + i` of the matrix is swapped with row `pivots[i]`, which is not above it. `plan`
/// gets a round after another, each as `row_swaps::partners`, with -1 for a row that starts no
/// swap.
void plan_swaps(std::size_t first, std::span<const std::size_t> pivots, std::span<int> plan);

} // namespace quiesce::linalg
