// Array tasks on a CUDA device. Their kernels are written and compiled when first needed.
#pragma once

#include "frontends/array/storage/launch.hpp"

namespace quiesce::arrays::gpu {

/// Throws `value_error`, with the reason, if NVRTC cannot be loaded.
void require_compiler();

/// Given the two sizes, chooses the direction and the pieces.
void divide_fold(fold_plan& plan, bool innermost_stays) noexcept;

/// Each submits `task`, whose slots are those of its namesake in cpu/passes.hpp.
event submit_kernel(launch& task, const device& place, const kernel& work);
void submit_scan(launch& task, const device& place, op code, dtype type, row_block rows);
void submit_sort(launch& task, const device& place, row_block rows);

} // namespace quiesce::arrays::gpu
