#include "frontends/sycl/gpu/clock.hpp"

#include <cmath>

namespace sycl::detail {
namespace {

/// In nanoseconds. A float of milliseconds resolves 8 ns at this distance.
constexpr std::uint64_t longest_reach = 100'000'000;
/// The idle stream may share a hardware queue with a busy one, and submitting must not wait for it.
constexpr std::uint64_t longest_spin = 100'000;

std::int64_t nanoseconds_between(CUevent start, CUevent end) {
  float milliseconds = 0;
  cuda::check(cuda::api().elapsed_time(&milliseconds, start, end), "timing a command");
  return std::llround(milliseconds * 1e6);
}

} // namespace

cuda::unique_event gpu_clock::take_event() {
  if (spare_events_.empty()) return cuda::make_event(CU_EVENT_DEFAULT);
  cuda::unique_event spare = std::move(spare_events_.back());
  spare_events_.pop_back();
  return spare;
}

void gpu_clock::tie_to_host() {
  if (!idle_stream_) idle_stream_ = cuda::make_stream();
  cuda::unique_event probe = take_event();
  // The first use of a stream or an event is slow, so the second try counts.
  for (int tries = 0; tries < 2; ++tries) {
    const std::uint64_t before = nanoseconds_now();
    cuda::check(cuda::api().cuEventRecord(probe.get(), idle_stream_.get()), "reading the clock");
    CUresult state = CUDA_ERROR_NOT_READY;
    while (state == CUDA_ERROR_NOT_READY && nanoseconds_now() < before + longest_spin)
      state = cuda::api().cuEventQuery(probe.get());
    if (state == CUDA_SUCCESS && tries == 1) {
      std::swap(anchor_, probe);
      anchor_time_ = before;
    }
  }
  if (probe) spare_events_.push_back(std::move(probe));
}

void gpu_clock::read(command_record& into, std::uint64_t enqueued, CUevent start,
                     cuda::unique_event& end) {
  std::uint64_t started = enqueued;
  if (anchor_) {
    started = std::max(started, anchor_time_ + static_cast<std::uint64_t>(
                                                   nanoseconds_between(anchor_.get(), start)));
  }
  const std::uint64_t ended =
      started + static_cast<std::uint64_t>(nanoseconds_between(start, end.get()));
  into.ended = ended;
  into.started = started;
  // A start that had to be put off shows that the anchor is early, so it moves too.
  if (started == enqueued || ended > anchor_time_ + longest_reach) {
    std::swap(anchor_, end);
    anchor_time_ = ended;
  }
}

gpu_clock::stopwatch::stopwatch(gpu_clock& clock, std::shared_ptr<command_record> record)
    : clock_(clock), record_(std::move(record)) {
  const cuda::context_scope current(cuda::primary_context(clock.ordinal_));
  const std::lock_guard lock(clock.mutex_);
  if (clock.pending_ == 0 && nanoseconds_now() > clock.anchor_time_ + longest_reach)
    clock.tie_to_host();
  start_ = clock.take_event();
  end_ = clock.take_event();
  ++clock.pending_;
}

void gpu_clock::stopwatch::start(CUstream stream) {
  enqueued_ = nanoseconds_now();
  cuda::check(cuda::api().cuEventRecord(start_.get(), stream), "timing a command");
}

void gpu_clock::stopwatch::stop(CUstream stream) {
  cuda::check(cuda::api().cuEventRecord(end_.get(), stream), "timing a command");
  stopped_ = true;
}

gpu_clock::stopwatch::~stopwatch() {
  const std::lock_guard lock(clock_.mutex_);
  try {
    const cuda::context_scope current(cuda::primary_context(clock_.ordinal_));
    if (stopped_) clock_.read(*record_, enqueued_, start_.get(), end_);
  } catch (const quiesce::device_error&) {
    stopped_ = false; // The GPU is lost, which the command's event says.
  }
  if (!stopped_) record_->started = record_->ended = nanoseconds_now();
  --clock_.pending_;
  clock_.spare_events_.push_back(std::move(start_));
  if (end_) clock_.spare_events_.push_back(std::move(end_));
}

} // namespace sycl::detail
