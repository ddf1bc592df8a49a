// The operations that find elements by computed offsets, or by value.
#pragma once

#include "frontends/array/storage/storage.hpp"

namespace quiesce::arrays {

// Offsets are int64 and count bytes from the first element of `x`. They are not checked here:
// `op::wrap_index` checks the indices that they are computed from.

/// The result has the shape of `offsets`.
array gather(const array& x, const array& offsets);
/// `values` broadcasts to the shape of `offsets`. An offset of `nowhere` is skipped. Of several
/// values for one element the CPU keeps the last, and a GPU any.
void scatter(const array& x, const array& offsets, const array& values);

/// For each of `values`, its place in the one dimension of `sorted`, which has the same type.
array search_sorted(const array& sorted, const array& values, bool after_equal);

} // namespace quiesce::arrays
