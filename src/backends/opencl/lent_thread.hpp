// A thread that works for the driver of a CPU. Intel's starts one thread fewer than there are
// cores, and runs the rest of a kernel on whichever thread waits for it. The engine only polls, so
// this one waits. Nothing depends on it: it holds no task, and the work ends without it too.
#pragma once

#include "base/loader/opencl_api.hpp"
#include "base/threads/thread_set.hpp"
#include "engine/interfaces/backend.hpp"

#include <condition_variable>

namespace quiesce::opencl {

class lent_thread {
public:
  lent_thread() = default;
  lent_thread(const lent_thread&) = delete;
  ~lent_thread();

  /// `point` is the latest in that stream. The thread starts when first needed.
  void help_until(std::size_t stream, cl_event point);
  /// Blocks until the thread is out of the driver.
  void drain() noexcept;

private:
  void work() noexcept;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<unique_event, detail::stream_count> latest_;
  bool started_ = false;
  bool stopping_ = false;
  bool is_in_driver_ = false;
  detail::thread_set thread_;
};

} // namespace quiesce::opencl
