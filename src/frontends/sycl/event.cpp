#include "frontends/sycl/async_errors.hpp"
#include "frontends/sycl/command_record.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"

#include <sycl/detail/runtime/device.hpp>

#include <algorithm>

namespace sycl {

namespace detail {

std::uint64_t next_serial() noexcept {
  // A thread takes a batch of numbers, so that it seldom touches the shared counter.
  constexpr std::uint64_t batch = 1024;
  static constinit std::atomic<std::uint64_t> taken{batch};
  [[gnu::tls_model("initial-exec")]] static constinit thread_local std::uint64_t next = 0;
  if (next % batch == 0) next = taken.fetch_add(batch);
  return next++;
}

command_record::command_record(const std::vector<event>& after, const async_errors& own,
                               bool is_timed)
    : timed(is_timed), submitted(is_timed ? nanoseconds_now() : 0) {
  const auto note = [&](const std::shared_ptr<async_errors>& errors) {
    if (errors.get() == &own || errors->is_spent() || other_errors.size() == most_other_queues)
      return;
    if (std::ranges::count(other_errors, errors) == 0) other_errors.push_back(errors);
  };
  for (const event& each : after) {
    const event_state& earlier = internals::state(each);
    if (!earlier.errors) continue;
    wait_list.push_back({{earlier.serial, earlier.task, earlier.errors, {}},
                         earlier.record,
                         earlier.record != nullptr});
    note(earlier.errors);
  }
  for (const event& each : after) {
    if (const auto& earlier = internals::state(each).record)
      std::ranges::for_each(earlier->other_errors, note);
  }
}

} // namespace detail

backend event::get_backend() const noexcept try {
  if (!state_.errors) return device().get_backend();
  return state_.errors->queue_gpu ? state_.errors->queue_gpu->platform().kind
                                  : backend::ext_quiesce;
} catch (const exception&) {
  return backend::ext_quiesce; // There is no default device.
}

std::vector<event> event::get_wait_list() const {
  std::vector<event> all;
  if (!state_.record) return all;
  for (const auto& each : state_.record->wait_list) {
    detail::event_state earlier = each.without_record;
    earlier.record = each.record.lock();
    if (earlier.record || !each.has_record || earlier.task.status() == quiesce::status::pending)
      all.push_back(event(std::move(earlier)));
  }
  return all;
}

void event::wait(detail::location where) const {
  if (state_.record && state_.record->recorded_as)
    detail::fail(errc::invalid, "the event of a recorded command cannot be waited for; wait for "
                                "that of the graph's submission");
  detail::translated([&] {
    try {
      state_.task.wait(where);
    } catch (const quiesce::out_of_memory&) {
      // On a GPU this is an asynchronous error, which the queue collects.
      if (!state_.errors->queue_gpu) throw;
    }
  });
}

void event::wait_and_throw(detail::location where) const {
  wait(where);
  const detail::event_state kept = state_; // A handler may destroy the event.
  if (kept.record) {
    for (const auto& errors : kept.record->other_errors) errors->deliver();
  }
  if (kept.errors) kept.errors->deliver();
}

info::event_command_status event::status() const noexcept {
  using enum info::event_command_status;
  if (state_.task.status() != quiesce::status::pending) return complete;
  return state_.record && state_.record->started != 0 ? running : submitted;
}

std::uint64_t event::time_of(detail::moment when, detail::location where) const {
  if (!state_.record || !state_.record->timed)
    detail::fail(errc::invalid,
                 "an event has times only if its queue has property::queue::enable_profiling");
  const detail::command_record& record = *state_.record;
  if (when == detail::moment::submit) return record.submitted;
  if (when == detail::moment::end || record.started == 0) wait(where);
  return when == detail::moment::end ? record.ended : record.started;
}

} // namespace sycl
