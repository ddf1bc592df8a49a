#include "backends/opencl/queue_set.hpp"

#include <algorithm>

namespace quiesce::opencl {

class queue_set::point final : public detail::device_event {
public:
  point(queue_set& owner, std::size_t index)
      : stream(index), use_count(owner.streams_[index].uses), event(owner.enqueue_marker(index)),
        state_(owner.streams_[index]), watched_(std::exchange(state_.watched, {})) {}

  bool reached() override {
    if (reached_) return true;
    // An event behind a command that has failed may never end.
    while (checked_ < watched_.size() && has_finished(watched_[checked_].get())) ++checked_;
    if (checked_ < watched_.size() || !has_finished(event.get())) return false;
    watched_.clear();
    state_.finished = std::max(state_.finished, use_count);
    return reached_ = true;
  }

  cl_ulong nanoseconds() const {
    cl_ulong time = 0;
    check(api().clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof time, &time,
                                        nullptr),
          "timing a task");
    return time;
  }

  const std::size_t stream;
  const std::uint64_t use_count;
  const unique_event event;

private:
  stream_state& state_;
  std::vector<unique_event> watched_;
  std::size_t checked_ = 0;
  bool reached_ = false;
};

cl_command_queue queue_set::queue(std::size_t stream) {
  unique_queue& queue = streams_[stream].queue;
  if (!queue) queue = device_.make_queue(CL_QUEUE_PROFILING_ENABLE);
  return queue.get();
}

void queue_set::flush(std::size_t stream) { check(api().clFlush(queue(stream)), "starting work"); }

void queue_set::watch(std::size_t stream, unique_event work) {
  streams_[stream].watched.push_back(std::move(work));
}

unique_event queue_set::enqueue_marker(std::size_t stream) {
  cl_event event = nullptr;
  check(api().clEnqueueMarkerWithWaitList(queue(stream), 0, nullptr, &event), "marking a queue");
  unique_event owned(event);
  flush(stream); // Or neither polling it nor waiting for it in another queue need ever end.
  return owned;
}

command_list queue_set::conflicts(block& target, bool writes, use_counts& known) {
  command_list earlier;
  const auto add_copy = [&earlier](std::shared_ptr<command>& copy) {
    if (copy && copy->finished()) copy.reset();
    if (copy) earlier.push_back(copy);
  };
  add_copy(target.upload);
  if (writes) add_copy(target.download);
  const use_counts& needed = writes ? target.last_use : target.last_write;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (needed[i] <= std::max(known[i], streams_[i].finished)) continue;
    earlier.push_back(std::make_shared<command>());
    earlier.back()->enqueued(enqueue_marker(i));
    known[i] = streams_[i].uses;
  }
  return earlier;
}

void queue_set::use(std::size_t stream, block& target, bool writes) {
  stream_state& own = streams_[stream];
  own.follows[stream] = own.uses;
  use_counts known = own.follows;
  follow(queue(stream), conflicts(target, writes, known));
  own.follows = known;
  ++own.uses;
  if (writes) {
    // Whatever follows this use follows those before it too.
    target.upload = target.download = nullptr;
    target.last_write = target.last_use = {};
    target.last_write[stream] = own.uses;
  }
  target.last_use[stream] = own.uses;
}

command_list queue_set::before_copy(block& target, bool to_device) {
  use_counts known{};
  return conflicts(target, to_device, known);
}

std::unique_ptr<detail::device_event> queue_set::mark(std::size_t stream) {
  auto made = std::make_unique<point>(*this, stream);
  if (device_.works_on_waiters) lent_.help_until(stream, made->event.get());
  return made;
}

void queue_set::wait(std::size_t stream, detail::device_event& other) {
  const auto& earlier = static_cast<point&>(other);
  cl_event event = earlier.event.get();
  check(api().clEnqueueBarrierWithWaitList(queue(stream), 1, &event, nullptr),
        "ordering two queues");
  std::uint64_t& followed = streams_[stream].follows[earlier.stream];
  followed = std::max(followed, earlier.use_count);
}

double queue_set::seconds_between(detail::device_event& start, detail::device_event& end) {
  const cl_ulong elapsed =
      static_cast<point&>(end).nanoseconds() - static_cast<point&>(start).nanoseconds();
  return 1e-9 * static_cast<double>(static_cast<cl_long>(elapsed));
}

void queue_set::drain() noexcept {
  for (const stream_state& each : streams_) {
    if (each.queue) api().clFinish(each.queue.get());
  }
  lent_.drain();
}

} // namespace quiesce::opencl
