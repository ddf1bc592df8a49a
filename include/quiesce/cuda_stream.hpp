// Orders tasks with the streams of an existing CUDA program.
#pragma once

#include <quiesce/runtime.hpp>

namespace quiesce::cuda {

/// An event that ends with the work that is on `stream` now. It returns at once. A task on the same
/// GPU that comes `after` it follows on the device, without a trip to the host.
inline event record(runtime& owner, const device& gpu, CUstream_st* stream,
                    location where = location::current()) {
  return detail::internals::make<event>(
      detail::follow_stream(*detail::internals::state(owner), gpu, stream, where));
}

/// Data on `gpu`, as a `device_span` or `matrix_view`, for work on `stream`. It blocks only until
/// the data is there and the tasks before it are enqueued; `stream` then waits for those. When the
/// view ends, later tasks wait for what is on `stream` by then, so the stream has to outlive the
/// view.
template <class T, int Rank, detail::mode Mode>
[[nodiscard]] auto acquire(runtime& owner, const detail::access<T, Rank, Mode>& what,
                           const device& gpu, CUstream_st* stream,
                           location where = location::current()) {
  return detail::view_of<context>(what, detail::acquire_on(*detail::internals::state(owner),
                                                           what.describe(), gpu, stream, where));
}

} // namespace quiesce::cuda
