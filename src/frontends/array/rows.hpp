// The operations that work along an array's last dimension.
#pragma once

#include "frontends/array/storage/storage.hpp"
#include "frontends/array/types/operations.hpp"

namespace quiesce::arrays {

/// Running sums or products, as `type`.
array accumulate(op code, const array& x, dtype type);
/// The indices that sort each row of uint64 `keys`. Equal keys keep their order.
array sorting_order(const array& keys);

} // namespace quiesce::arrays
