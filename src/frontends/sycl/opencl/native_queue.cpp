#include "frontends/sycl/opencl/native_queue.hpp"

#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/opencl/events.hpp"
#include "frontends/sycl/process_wide.hpp"
#include "frontends/sycl/queue.hpp"

namespace sycl::detail::opencl {

/// A queue that the program has. Any thread may call any member.
class exposed_queue {
public:
  exposed_queue(const hardware& on, unique_queue own, queue_state& of)
      : device(on), owner(of.weak_from_this()), errors(of.errors),
        is_in_order_(of.properties.has(property_kind::in_order)), handle_(std::move(own)) {
    if (!handle_ && !is_in_order_ &&
        (property<cl_command_queue_properties>(device.id, CL_DEVICE_QUEUE_PROPERTIES) &
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) {
      fail(errc::feature_not_supported,
           "get_native is given an out-of-order queue, and its device has no such OpenCL queues; "
           "make it with property::queue::in_order");
    }
    if (!handle_)
      handle_ = device.make_queue(is_in_order_ ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (is_in_order_) return;
    cl_int result = CL_SUCCESS;
    scratch_.reset(api().clCreateBuffer(device.context(), CL_MEM_READ_WRITE, 1, nullptr, &result));
    check(result, "making a buffer");
  }

  cl_command_queue handle() const noexcept { return handle_.get(); }

  quiesce::event work_before(bool barrier, location where) {
    const std::uint64_t known = *failures_;
    const unique_event point = barrier || is_in_order_ ? marker_in(handle()) : empty_command();
    check(api().clFlush(handle()), "starting the program's own OpenCL work");
    // One failure spreads to all the points that are behind it, and only the first reports it.
    const auto report = [to = errors, count = failures_, known, where](const std::string& failure) {
      const std::shared_ptr<async_errors> kept = to.lock();
      if (std::uint64_t seen = known; kept && count->compare_exchange_strong(seen, known + 1))
        kept->add(std::make_exception_ptr(exception(errc::runtime, failure)), where);
      return kept != nullptr;
    };
    return event_after(point.get(), where, report);
  }

  void stand_in_for(const quiesce::event& command, bool barrier, location where) const {
    const unique_event ended = user_event_after(command, device.context(), where);
    cl_event awaited = ended.get();
    const auto enqueue = barrier || is_in_order_ ? api().clEnqueueBarrierWithWaitList
                                                 : api().clEnqueueMarkerWithWaitList;
    check(enqueue(handle(), 1, &awaited, nullptr), "ordering the program's OpenCL queue");
  }

  const hardware& device;
  const std::weak_ptr<queue_state> owner;
  const std::weak_ptr<async_errors> errors;

private:
  /// A marker with a wait list would not do: on Intel's driver it passes barriers, and on PoCL it
  /// waits for everything.
  unique_event empty_command() const {
    const char zero = 0;
    cl_event event = nullptr;
    check(api().clEnqueueFillBuffer(handle(), scratch_.get(), &zero, 1, 0, 1, 0, nullptr, &event),
          "marking a queue");
    return unique_event(event);
  }

  const bool is_in_order_;
  unique_queue handle_;
  unique_buffer scratch_;
  const std::shared_ptr<std::atomic<std::uint64_t>> failures_ =
      std::make_shared<std::atomic<std::uint64_t>>(0);
};

namespace {

struct exposed_queues {
  /// Those whose SYCL queues have gone stay until `sweep`, so that no destructor enqueues anything.
  std::vector<std::shared_ptr<exposed_queue>> live;
  /// The ends of the work that was on them then.
  std::vector<std::pair<const hardware*, quiesce::event>> left;
  /// The parent's, which a forked child must not release.
  std::vector<std::vector<std::shared_ptr<exposed_queue>>> inherited;

  void after_fork() {
    inherited.push_back(std::exchange(live, {}));
    left.clear();
  }
};
constinit std::atomic<bool> has_exposed_queues{false};

void begin_following_queues() {
  // The driver has been loaded, so this handler runs before its own, after which it cannot be
  // asked.
  [[maybe_unused]] static const int added = std::atexit([] { has_exposed_queues = false; });
  has_exposed_queues = true;
}

/// Returns a copy of the list.
exposed_queues sweep(location where) {
  const auto copy = [] {
    const process_wide<exposed_queues> all;
    std::erase_if(all->left, [](const auto& each) { return is_over(each.second); });
    return exposed_queues{all->live, all->left, {}};
  };
  for (const std::shared_ptr<exposed_queue>& each : copy().live) {
    if (!each->owner.expired()) continue;
    const quiesce::event end = each->work_before(true, where);
    const process_wide<exposed_queues> all;
    all->left.emplace_back(&each->device, end);
    std::erase(all->live, each);
  }
  return copy();
}

/// The queue that the program may have is held back until the task ends, so this has its own.
class host_task_handles final : public opencl_handles {
public:
  explicit host_task_handles(const hardware& on) noexcept : device_(on) {}

  cl_command_queue queue() override {
    if (!queue_) queue_ = device_.make_queue();
    return queue_.get();
  }
  cl_context context() override { return device_.context(); }
  cl_device_id device() const noexcept override { return device_.id; }
  cl_mem buffer(std::span<const std::byte> /*on_host*/) override { refuse_memory_of_host_task(); }

  void finish(location where) const {
    if (!queue_) return;
    const unique_event marker = marker_in(queue_.get());
    check(api().clFlush(queue_.get()), "starting the program's own OpenCL work");
    event_after(marker.get(), where).wait(where);
  }

private:
  const hardware& device_;
  unique_queue queue_;
};

} // namespace

cl_command_queue native_queue::expose(unique_queue own, queue_state& of, location where) {
  std::call_once(made_, [&] {
    const bool is_new = own != nullptr;
    sweep(where);
    exposed_ = std::make_shared<exposed_queue>(device, std::move(own), of);
    process_wide<exposed_queues>()->live.push_back(exposed_);
    begin_following_queues();
    // In this order, a command that is being submitted sees the flag or is among those so far.
    is_exposed_ = true;
    if (is_new) return;
    if (!of.properties.has(property_kind::in_order)) {
      auto last_barrier = of.runtime.task(quiesce::read(of.order));
      last_barrier.name("order with the native queue").in(cleanup_group()).always().unnested();
      stand_in_for(last_barrier.run([](auto&&... /*order*/) {}, where), true, where);
    }
    stand_in_for(of.commands.finished(), false, where);
  });
  return exposed_->handle();
}

quiesce::event native_queue::work_before(bool barrier, location where) {
  return exposed_->work_before(barrier, where);
}

void native_queue::stand_in_for(const quiesce::event& command, bool barrier, location where) {
  exposed_->stand_in_for(command, barrier, where);
}

void native_queue::run_host_task(const std::function<void(opencl_handles&)>& task, location where) {
  host_task_handles handles(device);
  task(handles);
  handles.finish(where);
}

std::vector<quiesce::event> work_on_queues_of(const hardware& device, location where) {
  std::vector<quiesce::event> ends;
  const exposed_queues all = sweep(where);
  for (const auto& [of, end] : all.left) {
    if (of == &device) ends.push_back(end);
  }
  for (const std::shared_ptr<exposed_queue>& each : all.live) {
    if (&each->device != &device) continue;
    if (const std::shared_ptr<queue_state> owner = each->owner.lock()) {
      if (running_command::is_of(*owner->errors)) continue;
      ends.push_back(owner->commands.finished()); // This one can prove a deadlock.
    }
    ends.push_back(each->work_before(true, where));
  }
  return ends;
}

} // namespace sycl::detail::opencl

void sycl::detail::add_opencl_work(std::vector<quiesce::event>& pending, location where) {
  if (!opencl::has_exposed_queues) return;
  const opencl::exposed_queues all = opencl::sweep(where);
  for (const auto& [device, end] : all.left) pending.push_back(end);
  for (const auto& each : all.live) pending.push_back(each->work_before(true, where));
}
