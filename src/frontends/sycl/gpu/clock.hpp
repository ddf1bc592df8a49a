// Times commands by a GPU's own timestamps, and gives them on the host's clock.
//
// CUDA tells only the time between two events, as a float. So all is measured from an anchor, an
// event whose time is known. The anchor moves on to keep the float precise, and is tied to the
// host's clock again when no timed command is pending, so that no command seems to overtake
// another.
#pragma once

#include "frontends/sycl/command_record.hpp"
#include "frontends/sycl/gpu/api.hpp"

#include <mutex>

namespace sycl::detail {

class gpu_clock {
public:
  explicit gpu_clock(int ordinal) noexcept : ordinal_(ordinal) {}

  /// One command's. Its destructor fills the record, and must come after the GPU's work.
  class stopwatch {
  public:
    stopwatch(gpu_clock& clock, std::shared_ptr<command_record> record);
    stopwatch(const stopwatch&) = delete;
    ~stopwatch();

    void start(CUstream stream);
    void stop(CUstream stream);

  private:
    gpu_clock& clock_;
    std::shared_ptr<command_record> record_;
    cuda::unique_event start_;
    cuda::unique_event end_;
    /// It cannot have started before, whatever the anchor says.
    std::uint64_t enqueued_ = 0;
    bool stopped_ = false;
  };

private:
  // These need the mutex, and the context current.
  cuda::unique_event take_event();
  void tie_to_host();
  void read(command_record& into, std::uint64_t enqueued, CUevent start, cuda::unique_event& end);

  const int ordinal_;
  std::mutex mutex_;
  cuda::unique_stream idle_stream_;
  std::vector<cuda::unique_event> spare_events_;
  cuda::unique_event anchor_;
  std::uint64_t anchor_time_ = 0;
  std::size_t pending_ = 0;
};

} // namespace sycl::detail
