// The directory's part that keeps copies coherent. reservation.cpp gives tasks storage, and
// eviction.cpp finds room.
#include "engine/memory/directory.hpp"

#include "engine/graph/reduction_epoch.hpp"
#include "engine/graph/view_state.hpp"

#include <quiesce/error.hpp>

#include <algorithm>

namespace quiesce::detail {

residence& directory::residence_of(datum& subject) {
  if (!subject.copies) {
    subject.copies = new residence(subject, devices_.size() + 1);
    subject.on_devices.store(true, std::memory_order_release);
  }
  return *subject.copies;
}

/// Deletes the record if nothing is left to record.
void directory::tidy(residence& data) noexcept {
  if (data.state.moving() || !data.waiting.empty()) return;
  if (data.unwanted || data.disowned) drop_all_but(data, host_place);
  if (std::ranges::any_of(data.copies, &device_copy::allocated)) return;
  if (data.lost && !data.unwanted) return;
  if (data.lost) aftermath_.dropped.push_back(std::move(data.lost));
  datum& subject = data.subject;
  if (data.unwanted) aftermath_.unwanted.push_back(&subject);
  delete std::exchange(subject.copies, nullptr);
  // Our last touch: from here on, another thread may destroy the datum without the mutex.
  subject.on_devices.store(false, std::memory_order_release);
}

void directory::forget(datum& subject) noexcept {
  if (!subject.copies) return aftermath_.unwanted.push_back(&subject);
  subject.copies->unwanted = true;
  tidy(*subject.copies);
}

void directory::disown(const node& relay) noexcept {
  for (const edge& use : relay.uses()) {
    if (residence* const data = use.target->copies) {
      data->disowned = true;
      tidy(*data);
    }
  }
}

/// True if the contents are at `place`, or nowhere.
bool directory::fetch(residence& data, int place) {
  const std::optional<coherence::move> step = data.state.next_move(place);
  if (!step) return data.state.valid(place) || !data.state.exists();

  datum& subject = data.subject;
  const bool to_device = step->to != host_place;
  const int device = to_device ? step->to : step->from;
  const buffer host = host_buffer(subject);
  if (subject.bytes() == 0) {
    data.state.finish(*step, true);
    return fetch(data, place);
  }
  const std::size_t element = subject.shape.element_size;
  on(device).orders.push_back(
      {&data,
       *step,
       {host.data, data.on(device).address, host.rows * element, host.columns, host.ld * element,
        data.on(device).ld * element, to_device},
       host_memory::count_trip(subject.whole->storage) ? subject.whole->storage : host_block{}});
  data.state.begin(*step);
  ordered_ |= std::uint64_t{1} << device;
  return false;
}

void directory::finish_copy(const copy_order& order, bool succeeded) noexcept {
  residence& data = *order.data;
  const int place = order.what.to_device ? order.step.to : order.step.from;
  device_memory& memory = on(place);
  data.state.finish(order.step, succeeded);
  if (succeeded) {
    (order.what.to_device ? memory.usage.bytes_in : memory.usage.bytes_out) += order.what.bytes();
  }
  if (device_copy& copy = data.on(place); copy.evicting) {
    copy.evicting = false;
    memory.leaving -= data.subject.bytes();
    if (succeeded && copy.pins == 0) drop(data, place);
  }
  // After a failure `lose` follows, and wakes them.
  if (succeeded) wake_waiting(data);
}

/// May delete `data`.
void directory::wake_waiting(residence& data) noexcept {
  const std::vector<node*> waiting = std::exchange(data.waiting, {});
  tidy(data);
  for (node* const subject : waiting) {
    if (feed_host(*subject)) aftermath_.fed.push(*subject);
  }
}

void directory::overwrite(residence& data, int place, mode how) noexcept {
  data.state.overwrite(place);
  drop_all_but(data, place);
  if (data.lost && !reads(how)) aftermath_.dropped.push_back(std::move(data.lost));
}

bool directory::needs_lost_data(const node& task) noexcept {
  return !task.always && std::ranges::any_of(task.uses(), [](const edge& use) {
    return reads(use.how) && use.target->copies && use.target->copies->lost;
  });
}

/// For the end of a loan of device memory.
bool directory::await_copies(node& view) noexcept {
  for (const edge& use : view.uses()) {
    if (residence* const data = use.target->copies; data && data->state.moving()) {
      data->waiting.push_back(&view);
      return false;
    }
  }
  return true;
}

bool directory::feed_host(node& subject, bool waits) noexcept {
  if (subject.kind != node_kind::task && state_of(subject).stays) return await_copies(subject);
  residence* blocker = nullptr;
  for (const edge& use : subject.uses()) {
    residence* const data = use.target->copies;
    if (!data || use.unqueued) continue;
    if (reads(use.how) && data->lost && !subject.always) {
      subject.cause = data->lost;
      return true;
    }
    try {
      if (reads(use.how) && !fetch(*data, host_place)) blocker = data;
    } catch (const std::exception&) {
      blame(subject, std::current_exception());
      return true;
    }
    if (writes(use.how) && data->state.moving()) blocker = data;
  }
  if (blocker) {
    if (waits) blocker->waiting.push_back(&subject);
    return false;
  }
  for (const edge& use : subject.uses()) {
    residence* const data = use.target->copies;
    if (!data || use.unqueued || !writes(use.how)) continue;
    overwrite(*data, host_place, use.how);
    if (data->lost) {
      // A clean-up task updates it. The record is going, so the datum has to remember.
      retain(data->lost.get());
      aftermath_.dropped.push_back(
          handle<failure>::adopt(use.target->poison.exchange(data->lost.get())));
      aftermath_.dropped.push_back(std::move(data->lost));
    }
    tidy(*data);
  }
  return true;
}

bool directory::feed(const node& task, int place) {
  bool ready = true;
  for (const edge& use : task.uses()) {
    residence& data = *stored(use, place).copies;
    if (reads(use.how) && !fetch(data, place)) ready = false;
    if (writes(use.how) && data.state.moving()) ready = false;
  }
  return ready;
}

bool directory::uploading(const node& task, int place) noexcept {
  return std::ranges::any_of(task.uses(), [place](const edge& use) {
    return stored(use, place).copies->state.arriving(place);
  });
}

void directory::begin_use(const node& task, int place, buffer* buffers) noexcept {
  for (const edge& use : task.uses()) {
    residence& data = *stored(use, place).copies;
    device_copy& copy = data.on(place);
    buffers[use.index] = buffer_of(data.subject, copy.address, copy.ld, use.how);
    if (task.sequence > data.subject.unwanted_after)
      data.subject.unwanted_on &= ~(std::uint64_t{1} << place);
    if (use.unqueued) continue;
    ++copy.users;
    if (writes(use.how)) {
      ++copy.writers;
      overwrite(data, place, use.how);
    }
  }
}

void directory::release(const node& task, int place, bool used) noexcept {
  for (const edge& use : task.uses()) {
    if (use.unqueued) continue;
    residence& data = *stored(use, place).copies;
    if (used) {
      --data.on(place).users;
      if (writes(use.how)) --data.on(place).writers;
    }
    unpin(data, place);
  }
}

void directory::lose(int place, const handle<failure>& cause) noexcept {
  device_memory& memory = on(place);
  memory.lost = cause;
  std::vector<node*> waiting;
  for (residence* const data : std::vector(memory.residents.begin(), memory.residents.end())) {
    const bool existed = data->state.exists();
    data->state.drop(place);
    if (existed && !data->state.exists() && !data->lost) data->lost = cause;
    if (data->on(place).pins == 0) drop(*data, place);
    waiting.insert(waiting.end(), data->waiting.begin(), data->waiting.end());
    data->waiting.clear();
    tidy(*data);
  }
  for (node* const subject : waiting) {
    if (feed_host(*subject)) aftermath_.fed.push(*subject);
  }
}

bool directory::vacate(int place, bool keep_data) noexcept {
  device_memory& memory = on(place);
  for (residence* const data : std::vector(memory.residents.begin(), memory.residents.end())) {
    // A loan's own memory keeps what it holds.
    const bool stays = data->on(place).lent() && !keep_data;
    try {
      if (!stays && (keep_data || data->subject.borrowed)) fetch(*data, host_place);
    } catch (const out_of_memory&) { // NOLINT(bugprone-empty-catch)
      // It is marked as lost below.
    }
    if (data->state.moving()) continue;
    if (!stays && !data->state.can_drop(place) && !data->lost) {
      data->lost =
          make_failure(std::make_exception_ptr(device_error(
                           describe(data->subject) + " was on a device when that was closed")),
                       "shutdown");
    }
    drop(*data, place);
    tidy(*data);
  }
  return memory.residents.empty();
}

} // namespace quiesce::detail
