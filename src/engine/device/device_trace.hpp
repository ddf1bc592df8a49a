// One device's lanes in a trace, and the device's clock in terms of the trace's. It belongs to the
// device's executor.
#pragma once

#include "engine/device/job.hpp"
#include "engine/trace/tracer.hpp"

#include <array>

namespace quiesce::detail {

class device_trace {
public:
  /// Waits for one event, to line the clocks up.
  device_trace(tracer& runtime, backend& device, std::string name);

  /// For a job that has finished and was timed. Those of one stream come in order.
  void note_run(const job& done);
  /// For a copy that has just been seen to end.
  void note_copy(datum& subject, bool to_device, double start, double end) noexcept;
  void note_memory(std::size_t bytes) noexcept;

private:
  /// Times are taken from the stream's last event, because drivers give them in single precision.
  struct reference {
    std::shared_ptr<device_event> event;
    double time = 0;
    double shown_until = 0;
    std::uint32_t lane = 0;
  };

  tracer& runtime_;
  backend& device_;
  const std::string name_;
  std::array<reference, stream_count> streams_;
  const std::uint32_t upload_lane_;
  const std::uint32_t download_lane_;
  /// How far the device's times are known to be ahead: nothing ends after it is seen to have ended.
  double lead_ = 0;
  std::size_t memory_ = 0;
};

} // namespace quiesce::detail
