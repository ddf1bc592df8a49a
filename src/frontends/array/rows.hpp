// The operations that work along an array's last dimension.
#pragma once

#include "frontends/array/storage/storage.hpp"
#include "frontends/array/types/operations.hpp"

namespace quiesce::arrays {

/// Running folds, as `type`. `code` is one that `reduce` takes, but not fmin or fmax.
array accumulate(op code, const array& x, dtype type);
/// On the CPU, the index in each row of the first NaN, or else of the first minimum or maximum.
array place_of_extreme(op code, const array& x);
/// The indices that sort each row of uint64 `keys`. Equal keys keep their order.
array sorting_order(const array& keys);
/// Each row sorted, or with `gives_order` the indices that do so. Equal elements keep their order.
/// Nothing unless the rows are short, on the CPU, and of integers, float32 or float64.
std::optional<array> sort_short_rows(const array& x, bool gives_order);

} // namespace quiesce::arrays
