// What the devices do for a program that has streams and memory of its own there.
//
// A view on a device is a job that is launched in two halves. The first records an event in one of
// our streams, for the program's to wait for. The second, when the view ends, has ours wait for the
// program's. In between it counts as a body that is blocked.
#include "engine/device/device_set.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/view_state.hpp"

#include <quiesce/error.hpp>

namespace quiesce::detail {

/// Needs the mutex, which keeps the back end from being closed.
backend& device_set::open_backend(int memory_node) {
  device_executor& device = executor_at(memory_node);
  if (const handle<failure>& lost = memory.on(memory_node).lost)
    std::rethrow_exception(lost->exception);
  if (device.stopping()) throw device_error(device.identity().name + " has been closed");
  return device.implementation();
}

std::unique_ptr<device_event> device_set::mark_foreign(int memory_node, void* stream) {
  const std::lock_guard lock(mutex);
  return open_backend(memory_node).mark_foreign(stream);
}

void device_set::adopt(datum& loan, void* address, std::size_t ld) {
  const std::lock_guard lock(mutex);
  open_backend(loan.home).check_lent(address, loan.lent.extent());
  memory.adopt(loan, address, ld);
}

void device_set::disown(const node& sync_node) noexcept {
  std::unique_lock lock(mutex);
  memory.disown(sync_node);
  leave(lock);
}

void device_set::hand_over(node& view) {
  const std::lock_guard lock(mutex);
  backend& implementation = open_backend(view.device);
  view.work->handed_to = std::this_thread::get_id();
  implementation.hand_over(*view.work->handed_over, state_of(view).stream);
}

/// It may release the mutex.
void device_set::follow_programs_work(std::unique_lock<std::mutex>& lock, node& view) {
  backend& implementation = executor_at(view.device).implementation();
  void* stream = state_of(view).stream;
  if (view.work->handed_to != std::this_thread::get_id())
    stream = implementation.seen_from_any_thread(stream);
  try {
    view.work->handed_back = implementation.mark_foreign(stream);
  } catch (const usage_error&) {
    const std::function<void()> wait_instead = implementation.foreign_wait(stream);
    if (!wait_instead) throw;
    lock.unlock();
    wait_instead();
  }
}

void device_set::take_back(node& view) noexcept {
  std::unique_lock lock(mutex);
  try {
    if (view.work && !memory.on(view.device).lost) follow_programs_work(lock, view);
  } catch (...) {
    blame(view, std::current_exception());
  }
  if (!lock.owns_lock()) lock.lock();
  if (!view.work) { // The device has been closed.
    view.path = route::launched;
    count_down(view, ready_);
    return leave(lock);
  }
  executor_at(view.device).take_back_view(*view.work);
}

void device_set::give_memory_back(node& sync_node, int memory_node,
                                  std::function<void()> then) noexcept {
  std::unique_lock lock(mutex);
  executor_at(memory_node).request_memory(sync_node, std::move(then));
  leave(lock);
}

void device_executor::take_back_view(job& view) {
  std::erase(lent_, &view);
  returned_.push_back(&view);
  notify();
}

bool device_executor::finish_views(lock_type& lock) {
  if (returned_.empty()) return false;
  job& view = *returned_.back();
  returned_.pop_back();
  std::exception_ptr fault;
  try {
    if (view.handed_back && !memory_.lost) backend_->wait(view.stream, *view.handed_back);
  } catch (...) {
    fault = std::current_exception();
  }
  finish_launch(lock, view, fault);
  return true;
}

/// The runtime is ending before these views. Their memory is never freed, so that it stays usable.
void device_executor::abandon_views() noexcept {
  for (job* const view : std::exchange(lent_, {})) {
    keeps_memory_ = true;
    account(*view);
    delete view;
  }
}

void device_executor::request_memory(node& sync_node, std::function<void()> then) {
  if (!opened_ || stopping_) return devices_.send_on(sync_node, route::launched);
  memory_requests_.push_back({&sync_node, std::move(then)});
  notify();
}

/// No job is staged meanwhile, so the device comes to rest.
bool device_executor::give_memory_back(lock_type& lock) {
  if (in_flight()) return false;
  try {
    if (devices_.memory.evict_all(memory_node_)) return true;
  } catch (const out_of_memory&) {
    for (const memory_request& each : memory_requests_)
      blame(*each.sync_node, std::current_exception());
  }
  std::vector<memory_request> answered = std::exchange(memory_requests_, {});
  free_arenas(lock);
  lock.unlock();
  for (memory_request& each : answered) {
    if (each.then) std::exchange(each.then, nullptr)();
  }
  lock.lock();
  for (const memory_request& each : answered) devices_.send_on(*each.sync_node, route::launched);
  return true;
}

} // namespace quiesce::detail
