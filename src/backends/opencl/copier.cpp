#include "backends/opencl/copier.hpp"

namespace quiesce::opencl {
namespace {

cl_int enqueue_copy(cl_command_queue queue, const detail::transfer& what, cl_mem buffer,
                    std::size_t offset, cl_event* event) noexcept {
  if (what.columns == 1 ||
      (what.host_pitch == what.column_bytes && what.device_pitch == what.column_bytes)) {
    const auto with = [&](auto call) {
      return call(queue, buffer, CL_FALSE, offset, what.bytes(), what.host, 0, nullptr, event);
    };
    return what.to_device ? with(api().clEnqueueWriteBuffer) : with(api().clEnqueueReadBuffer);
  }
  using triple = std::array<std::size_t, 3>;
  const triple on_device{offset % what.device_pitch, offset / what.device_pitch, 0};
  const triple on_host{};
  const triple region{what.column_bytes, what.columns, 1};
  const auto with = [&](auto call) {
    return call(queue, buffer, CL_FALSE, on_device.data(), on_host.data(), region.data(),
                what.device_pitch, 0, what.host_pitch, 0, what.host, 0, nullptr, event);
  };
  return what.to_device ? with(api().clEnqueueWriteBufferRect)
                        : with(api().clEnqueueReadBufferRect);
}

} // namespace

copier::~copier() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join_all();
}

std::shared_ptr<command> copier::copy(const detail::transfer& what, cl_mem buffer,
                                      std::size_t offset, command_list after) {
  if (!queue_) queue_ = device_.make_queue();
  if (!started_) started_ = thread_.start("quiesce-copy", [this] { work(); });
  if (!started_) throw device_error("no thread could be started to copy data");
  auto result = std::make_shared<command>();
  const std::lock_guard lock(mutex_);
  orders_.push_back({what, buffer, offset, std::move(after), result});
  changed_.notify_all();
  return result;
}

void copier::drain() noexcept {
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return orders_.empty(); });
  }
  if (queue_) api().clFinish(queue_.get());
}

unique_event copier::enqueue(const order& next) {
  follow(queue_.get(), next.after);
  cl_event event = nullptr;
  check(enqueue_copy(queue_.get(), next.what, next.buffer, next.offset, &event), "starting a copy");
  unique_event owned(event);
  check(api().clFlush(queue_.get()), "starting a copy");
  return owned;
}

void copier::work() noexcept {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || !orders_.empty(); });
    if (orders_.empty()) return;
    {
      const order next = std::move(orders_.front());
      lock.unlock();
      try {
        next.result->enqueued(enqueue(next));
      } catch (const std::exception&) {
        next.result->refused(std::current_exception());
      }
    }
    lock.lock();
    orders_.pop_front();
    if (orders_.empty()) changed_.notify_all();
  }
}

} // namespace quiesce::opencl
