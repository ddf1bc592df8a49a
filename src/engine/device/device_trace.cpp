#include "engine/device/device_trace.hpp"

#include <fmt/format.h>

namespace quiesce::detail {

device_trace::device_trace(tracer& runtime, backend& device, std::string name)
    : runtime_(runtime), device_(device), name_(std::move(name)),
      upload_lane_(runtime.add_lane(name_ + " upload")),
      download_lane_(runtime.add_lane(name_ + " download")) {
  const std::shared_ptr<device_event> origin = device.mark(0, true);
  while (!origin->reached()) cpu_pause();
  streams_.fill({origin, trace_now()});
}

void device_trace::note_run(const job& done) {
  reference& last = streams_[done.stream];
  if (last.lane == 0)
    last.lane = runtime_.add_lane(fmt::format("{} stream {}", name_, done.stream));
  trace_record& record = record_of(done.task);
  const double start = last.time + (1e6 * device_.seconds_between(*last.event, *done.start));
  const double end = start + (1e6 * device_.seconds_between(*done.start, *done.end));
  lead_ = std::max(lead_, end - trace_now());
  record.start = std::max(start - lead_, last.shown_until);
  record.end = std::max(end - lead_, record.start + shortest_slice);
  record.lane = last.lane;
  last = {done.end, end, record.end, last.lane};
}

void device_trace::note_copy(datum& subject, bool to_device, double start, double end) noexcept {
  runtime_.note_copy(to_device ? upload_lane_ : download_lane_, subject, start, end);
}

void device_trace::note_memory(std::size_t bytes) noexcept {
  if (std::exchange(memory_, bytes) != bytes) runtime_.note_memory(name_, bytes);
}

} // namespace quiesce::detail
