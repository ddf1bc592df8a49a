// Describes the cores and GPUs that a call may use, for the rules in tiles/tiling.hpp.
#pragma once

#include "frontends/linalg/tiles/tiling.hpp"

#include <quiesce/runtime.hpp>

namespace quiesce::linalg {

/// `owner` as the kernels see it: without its GPUs if cuBLAS cannot be loaded.
machine describe(const runtime& owner);
/// The same, but for a matrix on `ranks`: if there are several, the machine that they agree on.
machine describe(const runtime& owner, const grid& ranks);
/// The same without its GPUs, which are not looked for.
machine describe_cpu(const runtime& owner, const grid& ranks);

/// The device that the call's kernels are pinned to, or null.
const device* pinned_device(const scope& in, const grid& ranks);
/// The machine for a call that is pinned to `place`, or to no device if that is null.
machine limited_to(const runtime& owner, const grid& ranks, const device* place);

} // namespace quiesce::linalg
