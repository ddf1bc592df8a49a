#include "engine/cluster/progress_engine.hpp"

#include "engine/runtime/core.hpp"
#include "engine/runtime/lifecycle.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/stall.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>
#include <sys/prctl.h>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

/// While the workers sleep, the thread spins for this long after anything has happened. Otherwise
/// it naps, for an eighth of the time that it has been quiet, within these bounds.
constexpr auto spin_time = 200us;
constexpr auto shortest_nap = 50us;
constexpr auto longest_nap = 500us;
/// With nothing of its own under way, it still has to answer other ranks.
constexpr auto idle_nap = 4ms;
/// While ready tasks wait for a core, each look takes a core from one, and nothing that arrives
/// could start sooner. Payloads still need looks to move.
constexpr auto crowded_nap = 1ms;
constexpr auto crowded_moving_nap = 250us;
constexpr auto watch_period = 50ms;
constexpr int parcels_at_once = 64;

} // namespace

struct exchange::machines {
  machines(core& owner, transport& network, pair_log& pairs, std::size_t budget)
      : office(owner, network, pairs), sending(office), calls(office),
        receiving(office, budget, [this](int peer) { calls.disagree(peer); }), watch(office) {}

  post_office office;
  outbound sending;
  agreement calls;
  inbound receiving;
  watchdog watch;
  /// Waiters to interrupt once the lock is released.
  std::vector<std::pair<std::uint64_t, std::string>> sentences;
};

exchange::exchange(core& owner, std::unique_ptr<transport> network, std::size_t budget)
    : submitter(&this_thread), owner_(owner), network_(std::move(network)), rank_(network_->rank()),
      pairs_(rank_), state_(std::make_unique<machines>(owner, *network_, pairs_, budget)) {}

exchange::~exchange() = default;

void exchange::start() {
  if (!thread_.start("quiesce-network", [this] { run(); })) {
    throw error("no thread could be started to talk to the other ranks");
  }
}

void exchange::stop() noexcept {
  {
    const std::lock_guard guard(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join_all();
  lock();
  const std::unique_ptr<machines> rest = std::move(state_);
  if (rest) final_usage_ = rest->office.usage;
  locked_ = false;
}

void exchange::sever() noexcept {
  lock();
  phase_ = phase::closed;
  locked_ = false;
}

void exchange::lock() noexcept {
  while (locked_.exchange(true)) std::this_thread::yield();
}

void exchange::unlock() noexcept {
  if (!state_) return locked_.store(false);
  machines& all = *state_;
  errands rest = std::exchange(all.office.later, {});
  const auto sentences = std::exchange(all.sentences, {});
  // Relaxed: these only set the length of a nap.
  waiting_.store(all.sending.waits() || all.receiving.waits() || all.receiving.starved() ||
                     all.calls.inside(),
                 std::memory_order_relaxed);
  moving_.store(all.office.moving_payloads(), std::memory_order_relaxed);
  asked_.store(all.watch.is_asked(), std::memory_order_relaxed);
  locked_ = false;
  for (const auto& [waiter, explanation] : sentences) interrupt_wait(waiter, explanation);
  for (const std::string& text : rest.reports) owner_.report(text);
  dispatch_submitted(rest.ready, owner_);
}

void exchange::post(command action, bool urgent) {
  // A worker sends at once. Any other thread is probably submitting, and its letters go in batches.
  const bool at_once =
      urgent && (this_thread.employer == &owner_ || owner_.workers.busy_threads() == 0);
  bool wakes = false;
  {
    const std::lock_guard guard(mutex_);
    if (stopping_) return;
    commands_.push_back(std::move(action));
    has_commands_ = true;
    wakes = std::exchange(napping_long_, false);
  }
  if (at_once) advance(false);
  if (wakes) changed_.notify_one();
}

void exchange::offer(node& send) noexcept {
  post([this, &send] { state_->sending.offer(send); }, true);
}

void exchange::expect(std::list<awaited_task> one) {
  post([this, one = std::move(one)]() mutable { state_->receiving.expect(one); }, false);
}

void exchange::forget(int owner, std::uint64_t id) noexcept {
  post([this, owner, id] { state_->receiving.forget(owner, id); }, false);
}

void exchange::enter(std::uint64_t call, std::string text) {
  post([this, call, text = std::move(text),
        balance = pairs_.balance()] { state_->calls.enter(call, text, balance); },
       false);
}

void exchange::vote(node& outcome, std::shared_ptr<ballot> own) {
  post([this, &outcome,
        own = std::move(own)]() mutable { state_->calls.vote(outcome, std::move(own)); },
       true);
}

void exchange::leave(std::optional<std::string> deadlock) {
  std::atomic<bool> left{false};
  post(
      [&] {
        if (deadlock) state_->calls.interrupt_all(*deadlock);
        state_->calls.leave();
        left = true;
      },
      true);
  // The caller's next wait must not be taken for this one.
  while (!left) {
    if (!advance(false)) std::this_thread::yield();
  }
}

void exchange::give_up(std::exception_ptr error) {
  post([this, error = std::move(error)] { state_->calls.give_up_all(error); }, true);
}

void exchange::close(node& closed) {
  post(
      [this, &closed] {
        closed_ = &closed;
        closing_since_ = coarse_now();
        if (phase_ == phase::open) phase_ = phase::leaving;
      },
      true);
}

bool exchange::poll() noexcept { return advance(true); }

bool exchange::advance(bool receives) noexcept {
  bool moved = false;
  // A command that was left while we had the lock is ours to run.
  for (bool first = true; (first || has_commands_) && !locked_.load() && !locked_.exchange(true);
       first = false) {
    if (!state_) {
      locked_ = false;
      break;
    }
    try {
      moved = step(receives) || moved;
    } catch (const std::bad_alloc&) {
      // The books are half written and transfers are under way. Ending the process ends the job.
      std::terminate();
    } catch (const out_of_memory&) {
      std::terminate();
    } catch (...) {
      const std::string text =
          "the connection to the other ranks failed: " + message_of(std::current_exception());
      phase_ = phase::closed;
      break_off(make_failure(std::make_exception_ptr(remote_error(text)), {}));
      state_->office.abandon_payloads();
      moved = true;
    }
    unlock();
  }
  return moved;
}

bool exchange::step(bool receives) {
  machines& all = *state_;
  bool moved = false;
  if (has_commands_) {
    std::vector<command> commands;
    {
      const std::lock_guard guard(mutex_);
      commands.swap(commands_);
      has_commands_ = false;
    }
    for (const command& each : commands) each();
    moved = true;
  }
  if (receives && phase_ < phase::closing) {
    transport::parcel next;
    // What a parcel has made ready should not wait for a look that finds nothing.
    for (int i = 0;
         i < parcels_at_once && all.office.later.ready.empty() && network_->receive(next); ++i) {
      moved = deliver(next.from, next.bytes) || moved;
    }
    if (all.office.later.ready.empty()) moved = all.office.poll_payloads() || moved;
  }
  if (receives && all.office.later.ready.empty()) moved = all.receiving.make_room() || moved;
  while (!all.office.mail.empty()) {
    for (auto& [to, letters] : all.office.mail.take()) {
      if (to == rank_) {
        deliver(to, letters.take());
      } else if (phase_ < phase::closing) {
        network_->send(to, letters.take());
      }
    }
  }
  return (closed_ && wind_down()) || moved;
}

/// True if it had a letter that may change something.
bool exchange::deliver(int from, std::span<const std::byte> parcel) {
  machines& all = *state_;
  const std::uint64_t before = all.office.mail.received;
  while (!parcel.empty()) {
    const envelope mail = envelope::take(from, parcel);
    if (mail.kind < letter_kind::check) ++all.office.mail.received;
    switch (mail.kind) {
    case letter_kind::notice:
    case letter_kind::payload:
    case letter_kind::refusal:
    case letter_kind::forward: all.receiving.read(mail); break;
    case letter_kind::pull:
    case letter_kind::release:
    case letter_kind::decline:
    case letter_kind::credit: all.sending.read(mail); break;
    case letter_kind::abort: break_off(all.office.decode(mail.tail)); break;
    case letter_kind::verdict:
    case letter_kind::stuck:
    case letter_kind::probe:
    case letter_kind::answer:
      if (const auto orders = all.watch.read(mail)) obey(*orders);
      break;
    default: all.calls.read(mail);
    }
  }
  if (all.office.mail.received == before) return false;
  all.office.last_heard[from] = coarse_now();
  return true;
}

void exchange::obey(const watchdog::orders& orders) {
  machines& all = *state_;
  if (orders.what == ruling::give_way) {
    all.receiving.give_way();
  } else if (orders.what == ruling::interrupt_own_waits) {
    if (orders.waiter) all.sentences.emplace_back(*orders.waiter, orders.explanation);
  } else if (rank_ != 0) {
    return;
  } else if (orders.what == ruling::interrupt_collective) {
    all.calls.interrupt_all(orders.explanation);
  } else {
    all.calls.give_up_all(std::make_exception_ptr(deadlock_error(orders.explanation)));
  }
}

void exchange::break_off(const handle<failure>& cause) {
  machines& all = *state_;
  if (all.office.broken) return;
  all.office.broken = cause;
  all.sending.cancel_all();
  all.receiving.cancel_all();
  all.calls.cancel_all();
}

bool exchange::wind_down() {
  machines& all = *state_;
  const phase before = phase_;
  // A rank leaves only when no payload is due to it, so none is on its way once all have.
  if (phase_ == phase::leaving && !all.receiving.waits() && !all.sending.waits() &&
      network_->all_leaving() && !all.office.moving_payloads()) {
    phase_ = phase::closing;
  }
  if (phase_ == phase::closing && network_->close()) phase_ = phase::closed;
  if (phase_ != phase::closed) return phase_ != before;
  all.office.finish(*std::exchange(closed_, nullptr), all.office.broken);
  break_off(make_failure(
      std::make_exception_ptr(usage_error("the connection to the other ranks has been closed")),
      {}));
  return true;
}

void exchange::list_waits(std::vector<activity>& waits) {
  lock();
  if (state_) {
    state_->sending.list(waits);
    state_->receiving.list(waits);
    state_->calls.list(waits);
    if (closed_)
      waits.push_back(
          {handle<node>::share(closed_), closing_since_, "the other ranks to end their runtimes"});
  }
  locked_ = false;
}

cluster_usage exchange::usage() {
  lock();
  const cluster_usage result = state_ ? state_->office.usage : final_usage_;
  locked_ = false;
  return result;
}

void exchange::watch() noexcept {
  const bool explains = asked_;
  const std::optional<sighting> seen = look_at(owner_, submitter.load(), explains);
  const std::optional<std::uint64_t> waiter = waiter_of(submitter, owner_);
  lock();
  machines& all = *state_;
  if (const std::string* const explanation = all.calls.interruption(); explanation && waiter) {
    all.sentences.emplace_back(*waiter, *explanation);
  }
  if (all.watch.observe(seen, all.calls.inside(), all.receiving.starved(), explains)) {
    std::set<int> peers;
    all.sending.list_peers(peers);
    all.receiving.list_peers(peers);
    for (const int peer : peers) all.calls.check_with(peer);
  }
  unlock();
}

void exchange::run() noexcept {
  prctl(PR_SET_TIMERSLACK, 5000);
  clock::time_point active = clock::now();
  clock::time_point watched = active;
  for (;;) {
    const bool moved = poll();
    const clock::time_point now = clock::now();
    if (moved) active = now;
    if (asked_ || now - watched >= watch_period) {
      watch();
      watched = now;
    }
    const bool spins =
        owner_.workers.busy_threads() == 0 && (moving_ || (waiting_ && now - active < spin_time));
    if (moved || spins) {
      if (!moved) std::this_thread::yield();
      if (spins || owner_.workers.busy_threads() == 0) continue;
    }
    std::unique_lock guard(mutex_);
    if (stopping_) return;
    if (has_commands_) continue;
    const clock::duration quiet = now - active;
    const bool crowded = !owner_.workers.has_free_core() && owner_.workers.has_work();
    clock::duration nap =
        std::clamp<clock::duration>(quiet / 8, shortest_nap, waiting_ ? longest_nap : idle_nap);
    if (crowded) nap = std::max<clock::duration>(nap, crowded_nap);
    napping_long_ = nap > 2 * shortest_nap;
    if (moving_) nap = crowded ? crowded_moving_nap : shortest_nap;
    changed_.wait_for(guard, nap);
    napping_long_ = false;
  }
}

} // namespace quiesce::detail
