// Orders two streams, either of which may be another library's.
#include "array/cuda/gpu.hpp"
#include "loader/cuda_resources.hpp"

namespace quiesce::arrays::gpu {

void order_streams(const device& place, CUstream_st* earlier, CUstream_st* later) {
  if (earlier == later) return;
  const cuda::context_scope current(cuda::primary_context(ordinal_of(place)));
  const cuda::unique_event point = cuda::make_event(CU_EVENT_DISABLE_TIMING);
  cuda::check(cuda::api().cuEventRecord(point.get(), earlier), "marking a stream");
  cuda::check(cuda::api().cuStreamWaitEvent(later, point.get(), 0), "ordering two streams");
}

} // namespace quiesce::arrays::gpu
