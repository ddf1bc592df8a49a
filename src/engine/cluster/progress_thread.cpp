// The progress engine's own thread: when it polls, how long it sleeps, and when it looks for a
// deadlock.
#include "engine/cluster/progress_engine.hpp"
#include "engine/graph/context.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/stall.hpp"

#include <quiesce/error.hpp>

#include <sys/prctl.h>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

/// While the workers sleep, the thread spins for this long after anything has happened. Otherwise
/// it sleeps between polls, for an eighth of the time since something last happened, within these
/// bounds.
constexpr auto spin_time = 200us;
constexpr auto shortest_sleep = 50us;
constexpr auto longest_sleep = 500us;
/// The longest sleep when this rank waits for nothing. It still has to answer other ranks.
constexpr auto idle_sleep = 4ms;
/// While ready tasks wait for a core, each poll takes a core from one of them, and nothing that
/// arrives could start sooner. Payloads in flight still need polls to move.
constexpr auto oversubscribed_sleep = 1ms;
constexpr auto oversubscribed_transfer_sleep = 250us;
constexpr auto deadlock_check_period = 50ms;

} // namespace

void progress_engine::start() {
  if (!thread_.start("quiesce-network", [this] { run(); })) {
    throw error("no thread could be started to talk to the other ranks");
  }
}

void progress_engine::stop() noexcept {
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
  const std::optional<rank_snapshot> seen = take_snapshot(owner_, submitter.load(), explains);
  const std::optional<std::uint64_t> waiter = waiter_of(submitter, owner_);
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

void progress_engine::run() noexcept {
  prctl(PR_SET_TIMERSLACK, 5000);
  clock::time_point active = clock::now();
  clock::time_point watched = active;
  for (;;) {
    const bool progressed = poll();
    const clock::time_point now = clock::now();
    if (progressed) active = now;
    if (status_requested_ || now - watched >= deadlock_check_period) {
      check_for_deadlock();
      watched = now;
    }
    const bool spins =
        workers_.busy_threads() == 0 && (in_flight_ || (waiting_ && now - active < spin_time));
    if (progressed || spins) {
      if (!progressed) std::this_thread::yield();
      if (spins || workers_.busy_threads() == 0) continue;
    }
    std::unique_lock guard(mutex_);
    if (stopping_) return;
    if (has_commands_) continue;
    const clock::duration quiet = now - active;
    const bool oversubscribed = !workers_.has_free_core() && workers_.has_work();
    clock::duration sleep = std::clamp<clock::duration>(quiet / 8, shortest_sleep,
                                                        waiting_ ? longest_sleep : idle_sleep);
    if (oversubscribed) sleep = std::max<clock::duration>(sleep, oversubscribed_sleep);
    sleeping_long_ = sleep > 2 * shortest_sleep;
    if (in_flight_) sleep = oversubscribed ? oversubscribed_transfer_sleep : shortest_sleep;
    changed_.wait_for(guard, sleep);
    sleeping_long_ = false;
  }
}

} // namespace quiesce::detail
