// Operations on CUDA streams, which may be another library's. Any thread may call them.
// cuda/streams.cpp implements them, or cuda/absent.cpp in a build without CUDA.
#pragma once

#include <quiesce/cuda.hpp>
#include <quiesce/device.hpp>

namespace quiesce::arrays::gpu {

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

} // namespace quiesce::arrays::gpu
