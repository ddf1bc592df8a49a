#include "frontends/array/storage/foreign_streams.hpp"

#include "frontends/array/storage/cuda_streams.hpp"
#include "frontends/array/storage/storage.hpp"
#include "frontends/array/storage/wait_for_access.hpp"

#include <algorithm>

namespace quiesce::arrays {

std::shared_ptr<const foreign_stream> note_stream(storage& store, foreign_stream stream) {
  if (gpu::synchronises_with_default(*store.place, stream.handle)) return nullptr;
  if (!stream.owner) stream.handle = nullptr;
  std::erase_if(store.streams, [](const auto& each) { return each.expired(); });
  for (const auto& each : store.streams) {
    if (auto known = each.lock(); known && known->handle == stream.handle) return known;
  }
  auto noted = std::make_shared<const foreign_stream>(std::move(stream));
  store.streams.push_back(noted);
  return noted;
}

std::byte* hand_over(const data<std::byte>& bytes, const device& gpu,
                     std::optional<CUstream_st*> stream) {
  runtime& rt = globals().rt;
  std::byte* base = nullptr;
  wait_for_access(update(bytes), gpu, [&] {
    try {
      if (stream) {
        base = cuda::acquire(rt, update(bytes), gpu, *stream, caller).data();
        return;
      }
    } catch (const usage_error&) {
      if (!gpu::is_captured(gpu, *stream)) throw;
    }
    CUstream_st* const spare = gpu::spare_stream(gpu);
    base = cuda::acquire(rt, update(bytes), gpu, spare, caller).data();
    cuda::record(rt, gpu, spare, caller).wait(caller);
  });
  return base;
}

void stream_list::add(std::shared_ptr<const foreign_stream> stream) {
  if (!stream) return;
  if (!stream->owner) {
    has_unowned_ = true;
  } else if (std::ranges::count(owned_, stream->handle, &foreign_stream::handle) == 0) {
    owned_.push_back(std::move(stream));
  }
}

void stream_list::add(const storage& store) {
  for (const auto& each : store.streams) add(each.lock());
}

std::vector<event> stream_list::record(global_state& state, location where) const {
  if (!has_unowned_) {
    try {
      std::vector<event> points{cuda::record(state.rt, gpu_, nullptr, where)};
      for (const auto& each : owned_)
        points.push_back(cuda::record(state.rt, gpu_, each->handle, where));
      return points;
    } catch (const usage_error&) { // NOLINT(bugprone-empty-catch): one is being captured.
    }
  }
  // It is in no group, since cancelling it would free memory that is still in use.
  return {state.rt.task()
              .name("wait for another library's streams")
              .run([&gpu = gpu_] { gpu::wait_for_all_streams(gpu); }, where)};
}

void stream_list::wait_for(const data<std::byte>& bytes) const {
  if (has_unowned_) {
    hand_over(bytes, gpu_, std::nullopt);
    return;
  }
  hand_over(bytes, gpu_, std::optional<CUstream_st*>(nullptr));
  for (const auto& each : owned_) hand_over(bytes, gpu_, each->handle);
}

} // namespace quiesce::arrays
