// Times commands by a device's own timestamps, and gives them on the host's clock.
//
// A command starts after the host has read its clock, and has ended before the host reads that
// again. So each bounds the offset between the two clocks, which moves only as far as it must.
#pragma once

#include "frontends/sycl/command_record.hpp"
#include "frontends/sycl/opencl/api.hpp"

#include <mutex>

namespace sycl::detail::opencl {

class device_clock {
public:
  /// One command's. Its destructor fills the record, and must come after the device's work.
  class stopwatch {
  public:
    stopwatch(device_clock& clock, std::shared_ptr<command_record> record) noexcept
        : clock_(clock), record_(std::move(record)) {}
    stopwatch(const stopwatch&) = delete;
    ~stopwatch();

    void start(cl_command_queue queue);
    void stop(cl_command_queue queue) { end_ = marker_in(queue); }

  private:
    device_clock& clock_;
    std::shared_ptr<command_record> record_;
    unique_event start_;
    unique_event end_;
    std::uint64_t enqueued_ = 0;
  };

private:
  std::mutex mutex_;
  /// The host's time less the device's.
  std::int64_t offset_ = INT64_MIN;
};

} // namespace sycl::detail::opencl
