#include "engine/schedule/scheduler.hpp"

#include "engine/schedule/worker.hpp"

namespace quiesce::detail {

scheduler::scheduler(context& owner, int cores)
    : owner_(owner), seats_(static_cast<std::size_t>(cores)), vacant_count_(cores) {
  for (seat& each : seats_) vacant_.push_back(&each);
}

void scheduler::push(node& task) noexcept {
  if (task.priority != 0) {
    ranked_.push(task);
  } else if (seat* const own = worker::seat_in(*this); !own || !own->deque.push(&task)) {
    if (!inbox_.push(task)) return; // Whoever made it non-empty sees to it.
  }
  signal();
}

bool scheduler::has_work() const noexcept {
  return !inbox_.empty() || ranked_.best() != ranked_queue::nothing ||
         std::ranges::any_of(seats_, [](const seat& each) { return !each.deque.empty(); });
}

// Relaxed: the counts only pace submission and tell whether anything moves.
std::uint64_t scheduler::sum(counter which) const noexcept {
  std::uint64_t total = (elsewhere_.*which).load(std::memory_order_relaxed);
  for (const seat& each : seats_) total += (each.*which).load(std::memory_order_relaxed);
  return total;
}

void scheduler::count(counter which, std::uint64_t more) noexcept {
  if (seat* const own = worker::seat_in(*this)) {
    (own->*which)
        .store((own->*which).load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
  } else {
    (elsewhere_.*which).fetch_add(more, std::memory_order_relaxed);
  }
}

std::optional<std::size_t> scheduler::own_seat() const noexcept {
  const seat* const own = worker::seat_in(*this);
  return own ? std::optional(static_cast<std::size_t>(own - seats_.data())) : std::nullopt;
}

seat* scheduler::take_seat() noexcept {
  if (vacant_.empty() || stopping_) return nullptr;
  seat* const place = vacant_.back();
  vacant_.pop_back();
  --vacant_count_;
  return place;
}

void scheduler::vacate(seat& place) noexcept {
  vacant_.push_back(&place);
  ++vacant_count_;
}

void scheduler::fill_seat() noexcept {
  std::unique_lock lock(mutex_);
  if (searching_.load() > 0) return;
  seat* const place = take_seat();
  if (!place) return;
  ++searching_;
  if (!sleepers_.empty()) {
    worker* const sleeper = sleepers_.back();
    sleepers_.pop_back();
    sleeper->wake(place);
  } else if (!threads_.start("quiesce-worker", [this, place] { worker(*this, *place).run(); })) {
    // The threads that we have carry on, and every blocked wait tries again from time to time.
    vacate(*place);
    --searching_;
  }
}

void scheduler::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    for (worker* const sleeper : sleepers_) sleeper->wake(nullptr);
    sleepers_.clear();
  }
  threads_.join_all();
}

} // namespace quiesce::detail
