// The elements that a mask or a few indices pick, on the CPU.
#pragma once

#include "frontends/array/storage/storage.hpp"

#include <span>

namespace quiesce::arrays {

/// For each of `sources`, which have the shape of `mask`, its elements where that is true; for a
/// null one, their indices in row-major order. It waits for the mask, to count them.
std::vector<array> compress(const array& mask, std::span<const array* const> sources);
/// `x[mask] = values`, for a row-major `x` of that shape and one value for each true element.
void expand(const array& x, const array& mask, const array& values);
/// The rows of `x` that start so many bytes past its first, which are not checked. Each row has to
/// be row-major. The result has the shape of `offsets` in place of the first dimension.
array take_rows(const array& x, const array& offsets);

/// `x[indices]` for two vectors, if the indices are few and in range, and no task is in the way.
std::optional<array> take_if_idle(const array& x, const array& indices);
/// `x[indices] = values` in the same case, for three vectors, of which no other overlaps `x`.
/// False if it has done nothing.
bool put_if_idle(const array& x, const array& indices, const array& values);
/// A copy of the few elements of `x`, if no task is in the way. Along `axis` they lie at `offsets`,
/// which are not checked, and the stride there is not used.
std::optional<array> take_if_idle(const array& x, std::size_t axis, const std::int64_t* offsets);

} // namespace quiesce::arrays
