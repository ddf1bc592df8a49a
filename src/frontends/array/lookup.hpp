// The operations that find elements by computed offsets, or by value.
#pragma once

#include "frontends/array/storage/storage.hpp"
#include "frontends/array/types/operations.hpp"

namespace quiesce::arrays {

// Offsets are int64 and count bytes from the first element of `x`. They are not checked here:
// `op::wrap_index` checks the indices that they are computed from.

/// The result has the shape of `offsets`.
array gather(const array& x, const array& offsets);
/// `values` broadcasts to the shape of `offsets`. An offset of `nowhere` is skipped. Of several
/// values for one element the CPU keeps the last, and a GPU any.
/// With a `fold`, all of them are folded into the element instead, on a GPU in any order. That
/// takes no float16, and on a GPU only types of 4 and 8 bytes.
void scatter(const array& x, const array& offsets, const array& values,
             std::optional<op> fold = {});

/// For each of `values`, its place in the one dimension of `sorted`, which has the same type.
array search_sorted(const array& sorted, const array& values, bool after_equal);
/// For float64 on the CPU: the heights at `places` of the line through the points that two equally
/// long vectors give. They are not empty, and `knots` ascends.
array interpolate(const array& places, const array& knots, const array& heights);

} // namespace quiesce::arrays
