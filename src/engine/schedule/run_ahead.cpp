#include "engine/schedule/run_ahead.hpp"

#include "base/text/bytes.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/funnelled.hpp"

#include <fmt/format.h>

#include <thread>
#include <unordered_set>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t least_allowance = std::size_t{32} << 20;
/// A GPU gets through that in microseconds.
constexpr std::size_t least_with_devices = std::size_t{256} << 20;
/// In seconds: the bounds on how long a delay may go on while no temporary is freed.
constexpr double least_patience = 1;
constexpr double most_patience = 30;
constexpr std::chrono::microseconds first_look = 50us;
constexpr std::chrono::microseconds slowest_look = 2ms;

temporary_window::limits limits_for(const settings& config) noexcept {
  return {least_allowance, config.host_memory.value_or(host_memory_size()) / 8,
          2 * static_cast<std::size_t>(config.threads)};
}

/// A reduction allocates the private copies of its epoch, which is dropped when it closes.
bool may_allocate(const edge& use) noexcept {
  return use.how == mode::write || use.how == mode::resize || use.how == mode::reduce;
}

/// Calls `visit` with the wholes to which a ready task would give their first storage, and whether
/// it resizes them.
template <class Visit> void for_each_fresh(const node& task, Visit&& visit) {
  const datum* previous = nullptr;
  for (const edge& use : task.uses()) {
    datum& whole = *use.target->whole;
    if (!may_allocate(use) || &whole == previous || !may_be_temporary(whole) || whole.host.load() ||
        use.target->on_devices.load()) {
      continue;
    }
    previous = &whole;
    if (!whole.pacing || !whole.pacing->admitted) visit(whole, use.how == mode::resize);
  }
}

struct fresh_data {
  /// Any of them, or null.
  const datum* example = nullptr;
  std::size_t bytes = 0;
  std::size_t resized = 0;
  bool is_dropped = false;

  std::size_t size(const temporary_window& window) const noexcept {
    return bytes + (resized * window.guessed_size());
  }
};

fresh_data fresh_data_of(const node& task) noexcept {
  fresh_data found;
  for_each_fresh(task, [&found](const datum& whole, bool resizes) {
    found.example = found.example ? found.example : &whole;
    found.bytes += resizes ? 0 : shape_bytes(whole);
    found.resized += resizes ? 1 : 0;
    found.is_dropped =
        found.is_dropped || (whole.pacing && whole.pacing->at != temporary::stage::held_by_program);
  });
  return found;
}

/// The oldest node that `target` needs and that itself needs nothing. That is not always behind its
/// oldest predecessor.
handle<node> first_needed(handle<node> target) {
  std::vector<handle<node>> needed{std::move(target)}; // It keeps all that has been seen alive.
  std::unordered_set<const node*> seen;
  handle<node> first;
  for (std::size_t i = 0; i < needed.size(); ++i) {
    const handle<node> later = needed[i];
    std::vector<handle<node>> earlier;
    if (use_set passed; later->kind != node_kind::fence) add_predecessors(*later, earlier, &passed);
    std::erase_if(earlier, [&](const handle<node>& each) {
      return each->ended() || each->owner != later->owner ||
             (each->kind != node_kind::fence && each->sequence >= later->sequence);
    });
    if (earlier.empty() && (!first || later->sequence < first->sequence)) first = later;
    for (handle<node>& each : earlier) {
      if (seen.insert(each.get()).second) needed.push_back(std::move(each));
    }
  }
  return first;
}

/// For a task that cannot end meanwhile.
bool is_member(const node& task, const node& fence) noexcept {
  return task.group_fence && is_in_scope(*task.group_fence, fence);
}

bool runs_member(const context& owner, const node& fence) {
  return std::ranges::any_of(owner.activities(), [&fence](const activity& each) {
    const std::lock_guard lock(each.subject->lock);
    return !each.subject->ended() && is_member(*each.subject, fence);
  });
}

/// Tells whether nothing is running. One look could fall between a task's end and its successor's
/// start, so it takes two in a row. Hold no lock.
class stillness {
public:
  explicit stillness(const context& owner) noexcept : owner_(owner) {}

  bool look() {
    const bool was_still = std::exchange(is_still_, !owner_.is_working());
    const std::uint64_t before = std::exchange(retired_, owner_.retired());
    if (before != retired_) ended_at = coarse_now();
    return was_still && is_still_ && before == retired_;
  }
  void reset() noexcept { is_still_ = false; }

  /// When a task was last seen to have ended.
  double ended_at = coarse_now();

private:
  const context& owner_;
  bool is_still_ = false;
  std::uint64_t retired_ = 0;
};

} // namespace

run_ahead_limit::run_ahead_limit(context& owner)
    : owner_(owner), lanes_{lane{temporary_window(limits_for(owner.config)), {}, {}, {}},
                            lane{temporary_window(limits_for(owner.config)), {}, {}, {}}} {}

double run_ahead_limit::lane::patience() const noexcept {
  return std::clamp(3 * longest_gap, least_patience, most_patience);
}

void run_ahead_limit::publish() noexcept {
  const bool full = lanes_[0].window.is_full() || lanes_[1].window.is_full();
  if (full != is_full()) is_full_.store(full, std::memory_order_relaxed);
}

void run_ahead_limit::note_drop(datum& whole, std::size_t bytes, bool uses_devices) noexcept {
  if (owner_.config.schedule) return; // Its order must not depend on timings.
  const std::lock_guard lock(mutex_);
  if (!whole.pacing) whole.pacing = new temporary;
  if (whole.pacing->at != temporary::stage::held_by_program) return;
  temporary_window& window = lane_of(whole).window;
  if (uses_devices) window.set_least(least_with_devices);
  window.drop(*whole.pacing, bytes == unknown_size ? std::nullopt : std::optional(bytes),
              owner_.last_sequence());
  if (whole.pacing->escaped) lane_of(whole).was_wrong = false;
  publish();
}

void run_ahead_limit::note_resize(datum& whole) noexcept {
  if (!may_be_temporary(whole)) return;
  const std::lock_guard lock(mutex_);
  lane_of(whole).window.resize(whole.pacing, whole.bytes());
  publish();
}

void run_ahead_limit::note_free(datum& whole) noexcept {
  const std::lock_guard lock(mutex_);
  const std::unique_ptr<temporary> record(std::exchange(whole.pacing, nullptr));
  if (record->at == temporary::stage::held_by_program) return;
  lane& queue = lane_of(whole);
  queue.window.free(*record);
  queue.credit =
      std::min(queue.credit + record->bytes, std::max(queue.window.allowance(), record->bytes));
  queue.was_wrong = false;
  queue.undelayed_bytes = 0;
  const double now = coarse_now();
  if (queue.freed_at > 0) queue.longest_gap = std::max(queue.longest_gap, now - queue.freed_at);
  queue.freed_at = now;
  if (queue.window.bytes() == 0) queue.freed_at = queue.longest_gap = 0;
  ++frees_;
  publish();
}

void run_ahead_limit::let_through(lane& queue, node& task, bool is_ahead) noexcept {
  for_each_fresh(task, [&](datum& whole, bool resizes) {
    if (!whole.pacing) whole.pacing = new temporary;
    lane& own = lane_of(whole);
    own.credit -= std::min(own.credit, resizes ? own.window.guessed_size() : shape_bytes(whole));
    own.window.admit(*whole.pacing, is_ahead && &own == &queue);
    if (task.internal) own.window.note_escape(*whole.pacing);
  });
}

bool run_ahead_limit::admit_or_hold(node& task) noexcept {
  if (task.path == route::launched || std::ranges::none_of(task.uses(), may_allocate)) return true;
  const std::lock_guard lock(mutex_);
  const fresh_data fresh = fresh_data_of(task);
  if (!fresh.example) return true;
  lane& queue = lane_of(*fresh.example);
  const bool is_ahead = !queue.window.covers(task.sequence);
  // A loop drops its temporary only after it has submitted the task. So once that has happened, the
  // next task's data is presumed to be one too. Under a cap, the first mistake could be fatal.
  const bool may_be_dropped =
      queue.window.has_escapes() || (owner_.budget && owner_.config.spill.empty());
  const bool is_temporary = fresh.is_dropped || (may_be_dropped && !queue.was_wrong);
  const bool has_room = queue.held.empty() && queue.window.has_room_ahead(fresh.size(queue.window));
  // Our own tasks only count: the merge of a reduction frees as much as it takes.
  if (is_ahead && is_temporary && !has_room && !stopping_ && !task.internal) {
    if (!is_watching_) is_watching_ = threads_.start("quiesce-pacer", [this] { watch(); });
    if (is_watching_) {
      if (held_count() == 0) changed_.notify_one();
      queue.held.emplace(task.sequence, &task);
      if (!fresh.is_dropped) queue.presumed.emplace(task.sequence, coarse_now());
      return false;
    }
  }
  let_through(queue, task, is_ahead);
  return true;
}

void run_ahead_limit::release(lane& queue, std::uint64_t sequence, ready_list& ready) noexcept {
  node& task = *queue.held.extract(sequence).mapped();
  queue.presumed.erase(sequence);
  queue.awaited.erase(sequence);
  let_through(queue, task, !queue.window.covers(sequence));
  ready.push(task);
}

void run_ahead_limit::release_due(lane& queue, ready_list& ready) noexcept {
  while (!queue.held.empty()) {
    const auto [sequence, oldest] = *queue.held.begin();
    if (!queue.window.covers(sequence) && !will_not_run(*oldest) &&
        !queue.window.has_room_ahead(fresh_data_of(*oldest).size(queue.window))) {
      break;
    }
    release(queue, sequence, ready);
  }
  while (!queue.presumed.empty()) {
    const auto [sequence, since] = *queue.presumed.begin();
    if (fresh_data_of(*queue.held.at(sequence)).is_dropped) {
      queue.presumed.erase(sequence);
    } else if (coarse_now() - since >= queue.patience()) {
      queue.was_wrong = true;
      release(queue, sequence, ready);
    } else {
      break;
    }
  }
}

void run_ahead_limit::release_oldest(std::size_t count, bool forgives, ready_list& ready) noexcept {
  for (lane& queue : lanes_) {
    for (; count > 0 && !queue.held.empty(); --count) {
      const std::uint64_t oldest = queue.held.begin()->first;
      if (forgives) queue.window.forgive(oldest);
      release(queue, oldest, ready);
    }
  }
  publish();
}

/// A loop may wait for each of its producers, so one of them starts only for memory that has
/// been freed. If none is freed, the waits may take twice as much.
void run_ahead_limit::release_in_exchange(lane& queue, node& task, ready_list& ready) {
  const double now = coarse_now();
  const double since = queue.awaited.try_emplace(task.sequence, now).first->second;
  if (queue.credit < fresh_data_of(task).size(queue.window) &&
      queue.window.bytes() >= queue.undelayed_bytes) {
    if (now - since < queue.patience()) return;
    if (queue.freed_at < since) queue.undelayed_bytes = 2 * queue.window.bytes();
  }
  release(queue, task.sequence, ready);
}

/// A wait for work that does not depend on the old temporaries must not hang on their tasks.
void run_ahead_limit::release_awaited(std::unique_lock<std::mutex>& lock, double ended_at,
                                      ready_list& ready) {
  std::vector<handle<node>> targets;
  for (const auto& [thread, target] : awaited_) targets.push_back(handle<node>::share(target));
  lock.unlock();
  for (handle<node>& each : targets) each = first_needed(std::move(each));
  // With every core busy, or just after a task has ended, a group's member may be about to run.
  const bool may_be_queued =
      owner_.busy_threads() >= owner_.config.threads || coarse_now() - ended_at < 0.005;
  std::erase_if(targets, [&](const handle<node>& each) {
    return each->kind == node_kind::fence && (may_be_queued || runs_member(owner_, *each));
  });
  lock.lock();
  for (const handle<node>& each : targets) {
    if (each->kind == node_kind::fence) release_member(*each, ready);
    for (lane& queue : lanes_) {
      const auto found = queue.held.find(each->sequence);
      if (found != queue.held.end() && found->second == each.get())
        release_in_exchange(queue, *each, ready);
    }
  }
  // The last reference to a node may be that to an exception of the program's.
  lock.unlock();
  targets.clear();
  lock.lock();
}

/// A fence does not list its tasks. So if none of its group's is running, the oldest held one
/// starts.
void run_ahead_limit::release_member(const node& fence, ready_list& ready) {
  for (lane& queue : lanes_) {
    for (const auto& [sequence, task] : queue.held) {
      if (is_member(*task, fence)) return release_in_exchange(queue, *task, ready);
    }
  }
}

void run_ahead_limit::begin_wait(node& target) {
  const std::lock_guard lock(mutex_);
  awaited_.emplace(&this_thread, &target);
}

void run_ahead_limit::end_wait() noexcept {
  const std::lock_guard lock(mutex_);
  awaited_.erase(std::prev(awaited_.upper_bound(&this_thread)));
}

void run_ahead_limit::watch_while_holding(std::unique_lock<std::mutex>& lock) noexcept {
  const double period = owner_.config.stall > 0 ? owner_.config.stall : 30;
  using clock = std::chrono::steady_clock;
  stillness runtime(owner_);
  std::uint64_t frees = frees_;
  double freed_at = coarse_now();
  // Since the last free: how often nothing has been running, and how often a period has passed.
  int standstills = 0;
  int periods = 0;
  clock::time_point follow_waits_at = clock::now();
  for (auto nap = first_look; held_count() > 0; nap = std::min(2 * nap, slowest_look)) {
    lock.unlock();
    std::this_thread::sleep_for(nap);
    const bool is_still = runtime.look();
    lock.lock();
    const double now = coarse_now();
    if (std::exchange(frees, frees_) != frees_) {
      freed_at = now;
      periods = 0;
    }
    ready_list ready;
    std::string report;
    for (lane& queue : lanes_) release_due(queue, ready);
    if (!ready.empty()) {
      standstills = 0;
    } else if (is_still) {
      // If one task does not get the old temporaries moving, the window starts again after them.
      release_oldest(1, ++standstills > 1, ready);
    } else if (now - runtime.ended_at >= period) {
      if (owner_.config.stall > 0) {
        report = fmt::format("quiesce: stall: no task has ended for {:g} s, so the tasks that were "
                             "held back start now.\n{}",
                             period, describe_held());
      }
      release_oldest(SIZE_MAX, true, ready);
    } else if (now - freed_at >= period) {
      freed_at = now;
      release_oldest(std::size_t{1} << std::min(periods++, 30), false, ready);
    } else if (const clock::time_point start = clock::now(); start >= follow_waits_at) {
      release_awaited(lock, runtime.ended_at, ready);
      // A chain may be long, so this takes only a share of the time.
      follow_waits_at = start + (ready.empty() ? 50 : 1) * (clock::now() - start);
    }
    if (ready.empty()) continue;
    nap = first_look;
    runtime.reset();
    is_releasing_ = true;
    lock.unlock();
    if (!report.empty()) owner_.report(report);
    dispatch_submitted(ready, owner_);
    lock.lock();
    is_releasing_ = false;
  }
}

void run_ahead_limit::watch() noexcept {
  std::unique_lock lock(mutex_);
  while (changed_.wait_for(lock, 1s, [this] { return held_count() > 0 || stopping_; }) &&
         held_count() > 0) {
    watch_while_holding(lock);
  }
  is_watching_ = false;
}

void run_ahead_limit::catch_up() noexcept {
  if (!is_full()) return;
  lane& queue = lanes_[this_thread.task_number(owner_) != 0 ? 0 : 1];
  std::unique_lock lock(mutex_);
  const auto may_go_on = [&queue] {
    return !queue.window.is_full() || queue.window.bytes() < queue.undelayed_bytes;
  };
  if (may_go_on()) return;
  const std::uint64_t frees = frees_;
  const std::uint64_t position = owner_.last_sequence() + 1;
  const double deadline = coarse_now() + queue.patience();
  lock.unlock();

  const blocking_scope blocked(blocking::briefly);

  stillness runtime(owner_);
  for (auto nap = first_look / 2;; nap = std::min(2 * nap, slowest_look)) {
    nap_for(nap);
    const bool is_still = runtime.look();
    const std::lock_guard again(mutex_);
    if (is_still && held_count() == 0) {
      queue.window.forgive(position);
      publish();
    }
    if (may_go_on() || queue.window.covers(position)) return;
    if (coarse_now() >= deadline) {
      if (frees == frees_) queue.undelayed_bytes = 2 * queue.window.bytes();
      return;
    }
  }
}

void run_ahead_limit::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
  }
  threads_.join_all();
}

bool run_ahead_limit::idle() {
  const std::lock_guard lock(mutex_);
  return held_count() == 0 && !is_releasing_;
}

bool run_ahead_limit::is_working() {
  const std::lock_guard lock(mutex_);
  return is_releasing_;
}

std::string run_ahead_limit::describe_held() const {
  if (held_count() == 0) return {};
  const lane& queue = lanes_[lanes_[0].held.empty() ? 1 : 0];
  return fmt::format("  Tasks held back to save memory: {}, from {} on. Earlier tasks have yet to "
                     "finish with {} of data that the program has dropped; the allowance is {}.\n",
                     held_count(), describe(*queue.held.begin()->second),
                     describe_bytes(queue.window.bytes()),
                     describe_bytes(queue.window.allowance()));
}

std::string run_ahead_limit::explain() {
  const std::lock_guard lock(mutex_);
  return describe_held();
}

} // namespace quiesce::detail
