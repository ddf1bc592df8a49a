#include "frontends/sycl/queue.hpp"

#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/plug_ins.hpp"
#include "frontends/sycl/process_wide.hpp"

#include <unordered_set>

namespace sycl {

namespace detail {
namespace {

/// Until then an allocation need not start the runtime.
constinit std::atomic<bool> has_deferred_frees{false};

constexpr std::size_t most_spare_tokens = 64;

struct busy_queue {
  /// Of its commands so far.
  quiesce::event end;
  std::shared_ptr<usm_users> users;
  const gpu_device* gpu;
};

/// Where commands may still be pending.
struct queue_list {
  std::unordered_set<queue_state*> live;
  /// Queues that were destroyed with commands pending.
  std::vector<busy_queue> draining;
  std::size_t sweep_at = 0;
  /// The order tokens of GPU queues that were idle when they were destroyed, for reuse. A device's
  /// records of a datum cost more to make and to drop than all the rest of a queue.
  std::vector<quiesce::data<char>> spare_order_tokens;

  void sweep() {
    std::erase_if(draining, [](const busy_queue& each) { return is_over(each.end); });
    sweep_at = (2 * draining.size()) + 16;
  }
  template <class Filter> std::vector<busy_queue> busy(Filter wanted) {
    sweep();
    std::vector<busy_queue> found;
    for (const busy_queue& each : draining) {
      if (wanted(*each.users)) found.push_back(each);
    }
    for (queue_state* const each : live) {
      if (!wanted(*each->users)) continue;
      if (quiesce::event end = each->commands.finished(); !is_over(end))
        found.push_back({std::move(end), each->users, each->gpu});
    }
    return found;
  }
  std::vector<busy_queue> busy() {
    return busy([](const usm_users& /*any*/) { return true; });
  }
  void after_fork() {
    live.clear();
    draining.clear();
    spare_order_tokens.clear();
  }
};

quiesce::data<char> make_order_token(quiesce::runtime& runtime, bool for_gpu, location where) {
  if (for_gpu) {
    const process_wide<queue_list> all;
    if (!all->spare_order_tokens.empty()) {
      quiesce::data<char> spare = std::move(all->spare_order_tokens.back());
      all->spare_order_tokens.pop_back();
      return spare;
    }
  }
  return make_empty_datum(runtime, where);
}

int priority_in(const property_values& given) {
  const int low = given.has(property_kind::priority_low) ? 1 : 0;
  const int high = given.has(property_kind::priority_high) ? 1 : 0;
  if (low + high + (given.has(property_kind::priority_normal) ? 1 : 0) > 1)
    fail(errc::invalid, "a queue is given more than one priority");
  return high - low;
}

} // namespace

quiesce::data<char> make_empty_datum(quiesce::runtime& runtime, location where) {
  quiesce::data<char> made = runtime.make<char>(0, where);
  static_cast<void>(runtime.try_acquire(quiesce::write(made), where));
  return made;
}

queue_state::queue_state(context in, device on, const async_handler& on_error,
                         const property_list& list, location where)
    : made_at(where), owner(std::move(in)), target(on), gpu(gpu_of(on)),
      properties(internals::state(list)), priority(priority_in(properties)),
      native(gpu && gpu->is_cuda() ? std::make_shared<native_stream>(*gpu, priority) : nullptr),
      opencl(gpu ? gpu->make_opencl_queue() : nullptr),
      errors(std::make_shared<async_errors>(on_error ? on_error : internals::state(owner)->handler,
                                            gpu)),
      runtime(quiesce::default_runtime()), commands(runtime, where),
      order(make_order_token(runtime, gpu != nullptr, where)) {
  order.name("the order of the queue made at " + describe(where));
  process_wide<queue_list>()->live.insert(this);
}

queue_state::~queue_state() {
  quiesce::event end;
  {
    const process_wide<queue_list> all;
    if (all->live.erase(this) == 0) return; // It is the parent process's.
    end = commands.finished();
    if (all->draining.size() >= all->sweep_at) all->sweep();
    if (!is_over(end)) {
      all->draining.push_back({end, users, gpu});
    } else if (gpu && all->spare_order_tokens.size() < most_spare_tokens) {
      all->spare_order_tokens.push_back(order);
    }
  }
  commands.detach();
  const bool over = is_over(end);
  errors->deliver_last();
  if (over) {
    errors->close();
  } else {
    keep_submitter_loaded(runtime,
                          submit_cleanup({&end, 1},
                                         [queue_errors = errors] { queue_errors->close(); },
                                         "end of a queue", {}),
                          made_at);
  }
}

void after_earlier_commands(const gpu_device& on, std::function<void()> action, const char* name,
                            location where) {
  std::vector<busy_queue> busy = process_wide<queue_list>()->busy();
  std::vector<quiesce::event> pending;
  pending.reserve(busy.size());
  for (busy_queue& each : busy) {
    if (each.gpu == &on) pending.push_back(std::move(each.end));
  }
  run_after(pending, std::move(action), name, where);
}

std::uint64_t announce_allocation() {
  const process_wide<queue_list> all;
  const std::uint64_t number = usm_users::number_allocation();
  for (busy_queue& each : all->busy([](const usm_users& one) { return !one.is_listing(); }))
    each.users->begin_listing(number, std::move(each.end));
  return number;
}

void after_users_of(std::uint64_t allocation, std::span<const std::byte> block,
                    std::function<void()> action, const char* name, location where) {
  const std::vector<busy_queue> busy = process_wide<queue_list>()->busy();
  std::vector<quiesce::event> pending;
  for (const busy_queue& each : busy) each.users->find(allocation, block, each.end, pending);
  add_native_work(pending, where);
  add_opencl_work(pending, where);
  if (pending.empty()) return action();
  // This has no storage. It stands for the block in the runtime's count of pending temporaries.
  quiesce::runtime& runtime = quiesce::default_runtime();
  const quiesce::data<char> token = runtime.make<char>(0, where);
  submit_cleanup(pending, [token, action = std::move(action)] { action(); }, name, where);
  runtime.retire(token, block.size());
  has_deferred_frees = true;
}

void catch_up_with_frees() {
  if (has_deferred_frees) quiesce::default_runtime().catch_up();
}

} // namespace detail

queue::queue(const context& in, const device& on, const async_handler& on_error, list given,
             location where) {
  if (std::ranges::count(detail::internals::state(in)->devices, on) == 0)
    detail::fail(errc::invalid, "a queue's device has to be one of its context's");
  state_ = detail::translated(
      [&] { return std::make_shared<detail::queue_state>(in, on, on_error, given, where); });
}

context queue::get_context() const { return state_->owner; }
device queue::get_device() const { return state_->target; }
const detail::property_values& queue::properties() const noexcept { return state_->properties; }

void queue::wait(location where) const {
  if (state_->recording)
    detail::fail(errc::invalid, "a queue cannot be waited for while it is recording a graph");
  detail::async_errors& errors = *state_->errors;
  detail::translated([&] {
    if (state_->exposed_stream()) submit_marker(*state_, where);
    if (auto* const own = state_->exposed_opencl_queue()) {
      state_->commands.finished().wait(where); // This one can prove a deadlock.
      own->work_before(true, where).wait(where);
    }
    if (errors.is_watching()) {
      state_->commands.finished().wait(where);
      errors.collect();
    }
    try {
      state_->commands.wait(where);
    } catch (const quiesce::out_of_memory&) {
      if (!state_->gpu) throw; // On a GPU it is an asynchronous error.
    } catch (const quiesce::device_error&) {
      errors.rethrow_fault(); // It is the older one.
      throw;
    }
    errors.rethrow_fault();
  });
}

void queue::throw_asynchronous() const {
  // The handler may destroy the queue.
  std::shared_ptr<detail::async_errors>(state_->errors)->deliver();
}

event queue::memcpy(void* to, const void* from, std::size_t bytes, events after, location where) {
  return one(after, where, [&](handler& h) { h.memcpy(to, from, bytes); });
}

event queue::memset(void* to, int value, std::size_t bytes, events after, location where) {
  return one(after, where, [&](handler& h) { h.memset(to, value, bytes); });
}

event queue::prefetch(const void* first, std::size_t bytes, events after, location where) {
  return one(after, where, [&](handler& h) { h.prefetch(first, bytes); });
}

event queue::mem_advise(const void* first, std::size_t bytes, int advice, events after,
                        location where) {
  return one(after, where, [&](handler& h) { h.mem_advise(first, bytes, advice); });
}

event queue::ext_oneapi_submit_barrier(events after, location where) {
  return one(after, where, [](handler& h) { h.ext_oneapi_barrier(); });
}

} // namespace sycl
