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

/// Any thread may call these.
///@{
/// Has `later` wait for the work that is on `earlier` now. It blocks if either is being captured.
void order_streams(const device& place, CUstream_st* earlier, CUstream_st* later);
/// Blocks until all work that is on the GPU now has finished, whoever's it is.
void wait_for_all_streams(const device& place);
/// Whether a graph capture keeps us from using the stream now.
bool is_captured(const device& place, CUstream_st* stream);
/// Whether CUDA orders its work with that of the legacy default stream.
bool synchronises_with_default(const device& place, CUstream_st* stream);
/// A stream that nobody captures, and that has no work of its own.
CUstream_st* spare_stream(const device& place);
///@}

} // namespace quiesce::arrays::gpu
