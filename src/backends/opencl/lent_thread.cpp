#include "backends/opencl/lent_thread.hpp"

#include <algorithm>

namespace quiesce::opencl {

lent_thread::~lent_thread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join_all();
}

void lent_thread::help_until(std::size_t stream, cl_event point) {
  if (!started_) started_ = thread_.start("quiesce-lent", [this] { work(); });
  if (!started_ || api().clRetainEvent(point) != CL_SUCCESS) return;
  unique_event kept(point);
  const std::lock_guard lock(mutex_);
  latest_[stream].swap(kept);
  changed_.notify_all();
}

void lent_thread::drain() noexcept {
  decltype(latest_) dropped;
  std::unique_lock lock(mutex_);
  dropped.swap(latest_);
  changed_.wait(lock, [this] { return !is_in_driver_; });
}

void lent_thread::work() noexcept {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    auto* const next =
        std::ranges::find_if(latest_, [](const unique_event& each) { return each != nullptr; });
    if (next == latest_.end()) {
      changed_.wait(lock);
      continue;
    }
    unique_event point = std::move(*next);
    is_in_driver_ = true;
    lock.unlock();
    cl_event awaited = point.get();
    api().clWaitForEvents(1, &awaited);
    point.reset();
    lock.lock();
    is_in_driver_ = false;
    changed_.notify_all();
  }
}

} // namespace quiesce::opencl
