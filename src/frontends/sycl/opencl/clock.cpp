#include "frontends/sycl/opencl/clock.hpp"

#include <algorithm>

namespace sycl::detail::opencl {

void device_clock::stopwatch::start(cl_command_queue queue) {
  enqueued_ = nanoseconds_now();
  start_ = marker_in(queue);
}

device_clock::stopwatch::~stopwatch() {
  const std::uint64_t now = nanoseconds_now();
  std::uint64_t started = now;
  std::uint64_t ended = now;
  const auto time_of = [](const unique_event& marker) {
    return ask<std::int64_t>(api().clGetEventProfilingInfo, marker.get(), CL_PROFILING_COMMAND_END);
  };
  try {
    if (end_) {
      const std::int64_t first = time_of(start_);
      const std::int64_t last = time_of(end_);
      const std::lock_guard lock(clock_.mutex_);
      std::int64_t& offset = clock_.offset_;
      offset = std::max(std::min(offset, static_cast<std::int64_t>(now) - last),
                        static_cast<std::int64_t>(enqueued_) - first);
      started = static_cast<std::uint64_t>(first + offset);
      ended = static_cast<std::uint64_t>(std::max(first, last) + offset);
    }
  } catch (const quiesce::device_error&) { // NOLINT(bugprone-empty-catch): its wait says so.
  }
  record_->started = started;
  record_->ended = ended;
}

} // namespace sycl::detail::opencl
