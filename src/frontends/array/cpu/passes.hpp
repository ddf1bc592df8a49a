// The bodies of array tasks on the CPU. They spread large work over the free cores.
#pragma once

#include "frontends/array/types/kernel.hpp"

namespace quiesce::arrays::cpu {

/// Throws `index_error` for an index, and `value_error` for an exponent.
void run_kernel(const kernel& work, const addresses& memory);

/// Given the two sizes, chooses the direction and the pieces.
void divide_fold(fold_plan& plan, bool innermost_stays) noexcept;

/// Replaces each element with the fold of its row up to there.
void scan(op code, dtype type, std::byte* elements, row_block rows);

/// Sets `order` to the indices that sort each row of `keys`, which it overwrites. All three hold
/// 64-bit words, and `spare` twice as many as the others.
void sort(std::byte* keys, std::byte* order, std::byte* spare, row_block rows);

} // namespace quiesce::arrays::cpu
