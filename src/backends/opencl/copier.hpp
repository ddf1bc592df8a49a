// Enqueues the copies of one direction, in order, from a thread of its own: a driver may block the
// caller of even a non-blocking copy while it moves memory that is not page-locked. The thread
// starts when first needed, and sleeps when there is nothing to copy.
#pragma once

#include "backends/opencl/command.hpp"
#include "backends/opencl/hardware.hpp"
#include "base/threads/thread_set.hpp"

#include <condition_variable>
#include <deque>

namespace quiesce::opencl {

class copier {
public:
  explicit copier(hardware& device) noexcept : device_(device) {}
  copier(const copier&) = delete;
  ~copier();

  /// The device's side of `what` is `offset` bytes into `buffer`.
  std::shared_ptr<command> copy(const detail::transfer& what, cl_mem buffer, std::size_t offset,
                                command_list after);
  /// Blocks until every copy has ended, one way or the other.
  void drain() noexcept;

private:
  struct order {
    detail::transfer what;
    cl_mem buffer;
    std::size_t offset;
    command_list after;
    std::shared_ptr<command> result;
  };

  void work() noexcept;
  unique_event enqueue(const order& next);

  hardware& device_;
  /// Made before the thread starts.
  unique_queue queue_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// An order stays here until it has been enqueued.
  std::deque<order> orders_;
  bool started_ = false;
  bool stopping_ = false;
  detail::thread_set thread_;
};

} // namespace quiesce::opencl
