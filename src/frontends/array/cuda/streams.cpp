// What the arrays do with streams, which may be another library's.
#include "base/loader/cuda_resources.hpp"
#include "frontends/array/storage/cuda_streams.hpp"

#include <map>
#include <mutex>

namespace quiesce::arrays::gpu {
namespace {

cuda::context_scope select(const device& place) {
  return cuda::context_scope(cuda::primary_context(place.ordinal));
}

} // namespace

void order_streams(const device& place, CUstream_st* earlier, CUstream_st* later) {
  if (earlier == later) return;
  const cuda::context_scope current = select(place);
  if (cuda::is_captured(earlier) || cuda::is_captured(later)) return cuda::wait_for_context();
  const cuda::unique_event point = cuda::make_event(CU_EVENT_DISABLE_TIMING);
  cuda::check(cuda::api().cuEventRecord(point.get(), earlier), "marking a stream");
  cuda::check(cuda::api().cuStreamWaitEvent(later, point.get(), 0), "ordering two streams");
}

void wait_for_all_streams(const device& place) {
  const cuda::context_scope current = select(place);
  cuda::wait_for_context();
}

bool is_captured(const device& place, CUstream_st* stream) {
  const cuda::context_scope current = select(place);
  return cuda::is_captured(stream);
}

bool synchronises_with_default(const device& place, CUstream_st* stream) {
  if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return true;
  const cuda::context_scope current = select(place);
  if (cuda::is_captured(stream)) return false; // It may not be asked, and this answer is safe.
  unsigned flags = 0;
  cuda::check(cuda::api().cuStreamGetFlags(stream, &flags), "looking at a stream");
  return (flags & CU_STREAM_NON_BLOCKING) == 0;
}

CUstream_st* spare_stream(const device& place) {
  // Never destroyed, like the contexts.
  static auto* const mutex = new std::mutex;
  static auto* const streams = new std::map<int, cuda::unique_stream>;
  const cuda::context_scope current = select(place);
  const std::lock_guard lock(*mutex);
  cuda::unique_stream& stream = (*streams)[place.ordinal];
  if (!stream) stream = cuda::make_stream();
  return stream.get();
}

} // namespace quiesce::arrays::gpu
