#include "backends/opencl/device.hpp"

#include "backends/opencl/copier.hpp"
#include "backends/opencl/kernel_cache.hpp"
#include "backends/opencl/queue_set.hpp"
#include "backends/opencl/status_slot.hpp"
#include "backends/opencl/unified_memory.hpp"
#include "base/containers/object_pool.hpp"

#include <quiesce/opencl.hpp>

namespace quiesce::opencl {
namespace {

struct open_device {
  explicit open_device(hardware& opened) : device(opened) {}
  open_device(const open_device&) = delete;
  ~open_device() {
    statuses.clear();
    drain();
  }

  void drain() noexcept {
    upload.drain();
    download.drain();
    queues.drain();
  }

  hardware& device;
  cl_context context = device.context();
  buffer_table buffers{device};
  queue_set queues{device};
  kernel_cache kernels{device};
  /// The queues outlive it, since a slot is unmapped in one when it is destroyed.
  detail::object_pool<status_slot> statuses;
  copier upload{device};
  copier download{device};
};

class body_context final : public context {
public:
  body_context(open_device& open, const detail::launch_request& request)
      : open_(open), request_(request), queue_(open.queues.queue(request.stream)) {
    for (const detail::buffer& each : request.buffers) {
      if (each.rows * each.columns > 0) add_use(each.data, each.how != detail::mode::read);
    }
  }

  _cl_command_queue* queue() const noexcept override { return queue_; }
  _cl_context* native_context() const noexcept override { return open_.context; }
  _cl_device_id* native_device() const noexcept override { return open_.device.id; }

  array<int> late_status(std::function<void(int)> on_failure) override {
    const std::shared_ptr<status_slot> slot =
        open_.statuses.take([this] { return std::make_unique<status_slot>(open_.context); });
    request_.services.on_completion([slot, on_failure = std::move(on_failure)] {
      if (slot->value() != 0) on_failure(slot->value());
    });
    slots_.push_back(slot.get());
    slot->clear(queue_);
    return {slot->buffer(), 0, 1};
  }

  /// After the body, however it ended.
  void finish() {
    repeat_uses();
    for (status_slot* const slot : slots_) slot->fetch(queue_);
    open_.queues.flush(request_.stream);
  }

private:
  void add_use(const void* address, bool writes) {
    block& target = open_.buffers.locate(address).holder;
    open_.queues.use(request_.stream, target, writes);
    uses_.emplace_back(&target, writes);
  }
  /// If the body has blocked, other work may have used its buffers meanwhile.
  void repeat_uses() {
    for (const auto& [target, writes] : uses_) open_.queues.use(request_.stream, *target, writes);
  }

  void* allocate(std::size_t count, std::size_t element_size) override {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes)) bytes = SIZE_MAX;
    void* const address = request_.services.scratch(bytes);
    if (bytes > 0) add_use(address, true);
    return address;
  }
  position locate(const void* address, std::size_t count) const override {
    if (count == 0) return {};
    const auto [holder, offset] = open_.buffers.locate(address);
    return {holder.buffer.get(), offset};
  }
  void enqueue(const kernel& code, const grid& items,
               std::span<const detail::kernel_argument> arguments) override {
    repeat_uses();
    if (unique_event work = open_.kernels.enqueue(queue_, code, items, arguments)) {
      open_.queues.watch(request_.stream, std::move(work));
    }
  }

  open_device& open_;
  const detail::launch_request& request_;
  cl_command_queue queue_;
  std::vector<std::pair<block*, bool>> uses_;
  std::vector<status_slot*> slots_;
};

class copy_event final : public detail::device_event {
public:
  explicit copy_event(std::shared_ptr<command> copy) noexcept : copy_(std::move(copy)) {}
  bool reached() override { return copy_->finished(); }

private:
  std::shared_ptr<command> copy_;
};

class device_backend final : public detail::backend {
public:
  explicit device_backend(hardware& device)
      : device_(device),
        unified_(device.has_unified_memory ? std::make_shared<unified_memory>(device) : nullptr) {}
  device_backend(const device_backend&) = delete;
  ~device_backend() override {
    if (unified_) unified_->set_table(nullptr);
  }

  std::size_t enter() override {
    if (!open_) open_ = std::make_unique<open_device>(device_);
    if (unified_) unified_->set_table(&open_->buffers);
    return device_.usable_memory();
  }
  std::shared_ptr<detail::addressable_memory> addressable() override { return unified_; }

  void* allocate(std::size_t bytes) override { return open_->buffers.allocate(bytes); }
  void free(void* address) noexcept override { open_->buffers.free(address); }
  bool commit(void* first, std::size_t bytes) override {
    return open_->buffers.commit(first, bytes);
  }
  std::size_t largest_block() const noexcept override { return device_.largest_buffer; }
  void decommit(void* first) noexcept override { open_->buffers.decommit(first); }

  /// OpenCL cannot lock memory that it did not allocate.
  bool pin(const void*, std::size_t) noexcept override { return false; }
  void unpin(const void*) noexcept override {}

  std::unique_ptr<detail::device_event> copy(const detail::transfer& what) override {
    const auto [target, offset] = open_->buffers.locate(what.device);
    std::shared_ptr<command> started = (what.to_device ? open_->upload : open_->download)
                                           .copy(what, target.buffer.get(), offset,
                                                 open_->queues.before_copy(target, what.to_device));
    (what.to_device ? target.upload : target.download) = started;
    return std::make_unique<copy_event>(std::move(started));
  }

  void launch(const detail::launch_request& request) override {
    body_context context(*open_, request);
    std::exception_ptr thrown;
    try {
      request.body(request.closure, static_cast<opencl::context*>(&context), request.buffers);
    } catch (...) {
      thrown = std::current_exception();
    }
    context.finish();
    if (thrown) std::rethrow_exception(thrown);
  }

  std::unique_ptr<detail::device_event> mark(std::size_t stream, bool) override {
    return open_->queues.mark(stream);
  }
  void wait(std::size_t stream, detail::device_event& point) override {
    open_->queues.wait(stream, point);
  }
  double seconds_between(detail::device_event& start, detail::device_event& end) override {
    return queue_set::seconds_between(start, end);
  }
  void drain() noexcept override {
    if (open_) open_->drain();
  }

private:
  hardware& device_;
  const std::shared_ptr<unified_memory> unified_;
  std::unique_ptr<open_device> open_;
};

} // namespace

std::unique_ptr<detail::backend> make_device(hardware& device) {
  return std::make_unique<device_backend>(device);
}

} // namespace quiesce::opencl
