// When the progress engine's thread, or the program's in its place, polls and how long it sleeps;
// and when the former looks for a deadlock.
#include "engine/cluster/progress_engine.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/funnelled.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/stall.hpp"

#include <quiesce/error.hpp>

#include <sys/prctl.h>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

/// While the workers sleep, the thread spins for this long after anything has happened. Otherwise
/// it sleeps between polls, for an eighth of the time since something last happened, within these
/// bounds.
constexpr auto polling_time = 200us;
constexpr auto shortest_sleep = 50us;
constexpr auto longest_sleep = 500us;
/// The longest sleep when this rank waits for nothing, or has waited a hundred times as long. It
/// still has to answer other ranks.
constexpr auto idle_sleep = 4ms;
/// While ready tasks wait for a core, each poll takes a core from one of them, and nothing that
/// arrives could start sooner. Payloads in flight still need polls to move.
constexpr auto oversubscribed_sleep = 1ms;
constexpr auto oversubscribed_transfer_sleep = 250us;
/// A thread that has to poll as it submits does so this often.
constexpr auto submitting_poll_period = 20us;
constexpr auto deadlock_check_period = 50ms;

} // namespace

void progress_engine::start() {
  if (!thread_.start("quiesce-network", [this] { run(); })) {
    throw error("no thread could be started to talk to the other ranks");
  }
  if (driver_.load()) add_funnelled(owner_, *this);
}

void progress_engine::stop() noexcept {
  remove_funnelled(*this);
  {
    const std::lock_guard guard(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join_all();
  lock();
  const std::unique_ptr<protocols> rest = std::move(state_);
  if (rest) final_usage_ = rest->comm.usage;
  locked_ = false;
}

void progress_engine::check_for_deadlock() noexcept {
  const bool explains = status_requested_;
  const std::optional<std::uint64_t> waiter = waiter_of(submitter, owner_);
  const std::optional<rank_snapshot> seen =
      waiter ? take_snapshot(owner_, submitter.load(), explains) : std::nullopt;
  lock();
  protocols& all = *state_;
  if (const std::string* const explanation = all.collective.deadlock(); explanation && waiter) {
    all.interrupts.emplace_back(*waiter, *explanation);
  }
  if (all.detector.observe(seen, all.collective.inside(), all.receiving.waits_for_room(),
                           explains)) {
    std::set<int> peers;
    all.sending.list_peers(peers);
    all.receiving.list_peers(peers);
    for (const int peer : peers) all.collective.check_with(peer);
  }
  unlock();
}

void progress_engine::take_over() noexcept {
  submitter = &this_thread;
  if (driver_.load()) driver_ = &this_thread;
}

void progress_engine::wake_thread() noexcept {
  const std::lock_guard guard(mutex_);
  changed_.notify_one();
}

void progress_engine::poll_if_due() noexcept {
  if (driver_.load(std::memory_order_relaxed) != &this_thread || steps.is_stepping()) return;
  if (clock::now() - polled_at_ >= submitting_poll_period) drive();
}

optional_nap progress_engine::drive() noexcept {
  if (driver_.load(std::memory_order_relaxed) != &this_thread) return std::nullopt;
  const bool progressed = poll();
  polled_at_ = clock::now();
  if (progressed) active_at_ = polled_at_;
  const clock::duration nap = nap_after(progressed, polled_at_ - active_at_);
  if (nap == clock::duration{}) {
    if (!progressed) std::this_thread::yield();
    return nap;
  }
  driver_naps_ = true;
  return has_commands_ ? clock::duration{} : nap;
}

auto progress_engine::nap_after(bool progressed, clock::duration quiet) const noexcept
    -> clock::duration {
  // Workers that look for tasks poll too, if they may.
  const bool is_alone = driver_.load() ? workers_.has_free_core() : workers_.busy_threads() == 0;
  if (is_alone && (progressed || in_flight_ || (waiting_ && quiet < polling_time))) return {};
  const bool oversubscribed = !workers_.has_free_core() && workers_.has_work();
  if (in_flight_) return oversubscribed ? oversubscribed_transfer_sleep : shortest_sleep;
  const clock::duration longest =
      waiting_ ? std::clamp<clock::duration>(quiet / 100, longest_sleep, idle_sleep) : idle_sleep;
  const clock::duration sleep = std::clamp<clock::duration>(quiet / 8, shortest_sleep, longest);
  return oversubscribed ? std::max<clock::duration>(sleep, oversubscribed_sleep) : sleep;
}

void progress_engine::run() noexcept {
  prctl(PR_SET_TIMERSLACK, 5000);
  const bool polls = !driver_.load();
  clock::time_point active = clock::now();
  clock::time_point watched = active;
  clock::time_point steps_watched = active;
  for (;;) {
    const bool progressed = polls && poll();
    const clock::time_point now = clock::now();
    if (progressed) active = now;
    if (status_requested_ || now - watched >= deadlock_check_period) {
      check_for_deadlock();
      watched = now;
    }
    if (now - steps_watched >= step_runner::watch_period) {
      steps.watch();
      steps_watched = now;
    }
    const bool is_stepping = steps.is_stepping();
    const clock::duration sleep = is_stepping ? step_runner::watch_period
                                  : polls     ? nap_after(progressed, now - active)
                                              : deadlock_check_period;
    if (sleep == clock::duration{}) {
      if (!progressed) std::this_thread::yield();
      continue;
    }
    std::unique_lock guard(mutex_);
    if (stopping_) return;
    const bool is_needed = polls && !is_stepping;
    if (is_stepping != steps.is_stepping() || (is_needed && has_commands_)) continue;
    sleeping_long_ = is_needed && sleep > 2 * shortest_sleep;
    changed_.wait_for(guard, sleep);
    sleeping_long_ = false;
  }
}

} // namespace quiesce::detail
