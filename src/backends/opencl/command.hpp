// A command outside the streams, which another thread may still have to enqueue.
#pragma once

#include "base/loader/opencl_api.hpp"

#include <future>
#include <vector>

namespace quiesce::opencl {

class command {
public:
  /// One of these is called once, by any thread. The command's queue has been flushed.
  void enqueued(unique_event event) { promise_.set_value(std::move(event)); }
  void refused(std::exception_ptr cause) { promise_.set_exception(std::move(cause)); }

  /// Blocks until it has been enqueued. Any thread may call it.
  cl_event event() const { return future_.get().get(); }
  /// Never blocks. For the thread that drives the device.
  bool finished() {
    if (!finished_ && future_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      finished_ = has_finished(event());
    }
    return finished_;
  }

private:
  std::promise<unique_event> promise_;
  std::shared_future<unique_event> future_ = promise_.get_future().share();
  bool finished_ = false;
};

using command_list = std::vector<std::shared_ptr<command>>;

/// Later work on `queue` waits for all of `earlier`.
inline void follow(cl_command_queue queue, const command_list& earlier) {
  for (const auto& each : earlier) {
    cl_event event = each->event();
    check(api().clEnqueueBarrierWithWaitList(queue, 1, &event, nullptr), "ordering two queues");
  }
}

} // namespace quiesce::opencl
