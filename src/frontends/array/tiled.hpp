// The tiled routines on arrays of two dimensions, which have one device. The operands are copied to
// tiles of the floating type of the result, and the result back, on that device. None of the
// extents is zero.
#pragma once

#include "frontends/array/storage/storage.hpp"

namespace quiesce::arrays {

/// Each writes to `result`, which is a view of a new array.
void tiled_product(const array& a, const array& b, const array& result);

// The rest wait for their factorisations, and throw the first error. The first two also take stacks
// of matrices, which have one shape but for the last two dimensions.

/// The lower triangle is read, and only that of the result has a meaning.
void tiled_cholesky(const array& a, const array& result);
void tiled_solve(const array& a, const array& b, const array& result);
void tiled_least_squares(const array& a, const array& b, const array& result);

} // namespace quiesce::arrays
