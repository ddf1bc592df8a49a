// The calling task works through the loop itself, and submits helpers that join in if a core is
// free. It waits only for the helpers that have joined.
#include <quiesce/parallel_for.hpp>

#include "engine/submit/graph_edit.hpp"
#include "engine/wait/wait.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <chrono>
#include <random>

namespace quiesce::detail {
namespace {

/// A dismissed helper stays queued until a core is free, so loops submit no more than this.
constexpr std::size_t queued_helpers_per_core = 4;

struct range {
  std::size_t begin;
  std::size_t end;
};

class loop {
public:
  loop(range left, std::size_t grain, std::size_t helpers, loop_body body, const void* closure)
      : count_(left.end), grain_(grain), body_(body), closure_(closure), taken_(helpers),
        next_(left.begin) {}

  /// Before any work. Seed 1 reverses the ranges, and higher ones shuffle them.
  void disorder(std::uint64_t seed) {
    for (range each = range_from(0); each.begin < count_; each = range_from(each.end)) {
      order_.push_back(each);
    }
    std::ranges::reverse(order_);
    if (seed > 1) std::ranges::shuffle(order_, std::mt19937_64(seed));
  }

  /// True for the first caller only: the helper, which then joins, or the task, which dismisses it.
  bool take(std::size_t helper) noexcept { return !taken_[helper].exchange(true); }

  /// Runs one range; false if none is left.
  bool step() noexcept {
    const std::optional<range> mine = claim();
    try {
      if (mine) body_(closure_, mine->begin, mine->end);
    } catch (...) {
      next_ = count_;
      if (!failed_.exchange(true)) error = std::current_exception();
    }
    return mine.has_value();
  }

  /// To be read once every helper has been dismissed or has ended.
  std::exception_ptr error;

private:
  /// Ranges shrink towards the end, so that the cores finish together.
  range range_from(std::size_t begin) const noexcept {
    const std::size_t shares = 4 * (taken_.size() + 1);
    const std::size_t left = count_ - begin;
    return {begin, begin + std::min(left, std::max(grain_, left / shares))};
  }

  std::optional<range> claim() noexcept {
    const bool listed = !order_.empty();
    for (std::size_t at = next_.load(); at < (listed ? order_.size() : count_);) {
      const range mine = listed ? order_[at] : range_from(at);
      if (next_.compare_exchange_strong(at, listed ? at + 1 : mine.end)) return mine;
    }
    return std::nullopt;
  }

  const std::size_t count_;
  const std::size_t grain_;
  const loop_body body_;
  const void* const closure_;
  std::vector<std::atomic<bool>> taken_;
  /// Empty if the ranges go in order.
  std::vector<range> order_;
  std::atomic<bool> failed_{false};
  /// An index of the loop, or else of `order_`.
  alignas(cache_line) std::atomic<std::size_t> next_;
};

/// Calling a helper costs more than a brief loop does. So a thread remembers the bodies whose last
/// loop was brief, and calls nobody for those until they have lasted too long after all.
class pace_record {
public:
  pace_record(loop_body body, std::size_t count) noexcept : body_(body), count_(count) {}
  pace_record(const pace_record&) = delete;
  ~pace_record() { slot() = {body_, elapsed() < brief ? count_ : 0}; }

  /// Returns the index from which the loop is worth sharing.
  std::size_t run_while_brief(const void* closure, std::size_t grain) const {
    if (!is_trial() && (slot().body != body_ || slot().count < count_)) return 0;
    std::size_t done = 0;
    do {
      const std::size_t begin = done;
      done +=
          std::min(count_ - done, std::max(grain, std::clamp(7 * done, count_ / 64, count_ / 4)));
      body_(closure, begin, done);
    } while (done < count_ && elapsed() < brief);
    return done;
  }

private:
  using clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds brief{10};

  struct entry {
    loop_body body;
    std::size_t count;
  };

  entry& slot() const noexcept {
    [[gnu::tls_model("initial-exec")]] static constinit thread_local std::array<entry, 31> recent{};
    return recent[reinterpret_cast<std::uintptr_t>(body_) % recent.size()];
  }
  /// Sharing a loop takes its task out of a replay's fast path. So there an unknown loop is tried
  /// alone first.
  bool is_trial() const noexcept { return this_thread.bundled && slot().body != body_; }
  clock::duration elapsed() const noexcept { return clock::now() - start_; }

  loop_body body_;
  std::size_t count_;
  clock::time_point start_ = clock::now();
};

/// Counts a helper as queued until it starts, or is cancelled.
struct leave_queue {
  void operator()(context* owner) const noexcept { --runtime_of(*owner).queued_helpers; }
};
using queue_place = std::unique_ptr<context, leave_queue>;

/// Submits helpers until the loop has `wanted` or too many are queued. `submitted` has the room.
void recruit(const node& task, const std::shared_ptr<loop>& shared, std::size_t wanted,
             std::vector<handle<node>>& submitted) noexcept {
  context& owner = *task.owner;
  const auto most = queued_helpers_per_core * static_cast<std::size_t>(owner.config.threads);
  const auto may_submit = [&] {
    return submitted.size() < wanted && runtime_of(owner).queued_helpers < most;
  };
  if (!may_submit()) return;
  graph_edit edit(owner);
  while (may_submit()) {
    ++runtime_of(owner).queued_helpers;
    auto help = [state = shared, i = submitted.size(), body = this_thread.current_body(),
                 place = queue_place(&owner)]() mutable {
      place.reset();
      if (!state->take(i)) return;
      this_thread.frames.load()->body = body; // What the loop submits is its caller's child.
      while (state->step()) {
      }
    };
    node& helper = *submitted.emplace_back(
        make_internal_task(owner, task.name(), 0, task.where(), std::move(help)));
    helper.priority = task.priority;
    link_internal_task(edit, helper, true);
  }
}

} // namespace

void run_loop(std::size_t count, std::size_t grain, loop_body body, const void* closure,
              location where) {
  const node* const task = this_thread.current_task();
  if (!task || task->kind != node_kind::task) {
    throw usage_error(fmt::format(
        "the parallel_for at {} is not inside a task; put it in a task's body", describe(where)));
  }
  if (count == 0) return;
  context& owner = *task->owner;
  grain = std::max<std::size_t>(grain, 1);
  const std::size_t helpers =
      std::min(static_cast<std::size_t>(owner.config.threads) - 1, (count - 1) / grain);
  const bool testing = owner.config.schedule || owner.config.check;
  if (helpers == 0 && !testing) return body(closure, 0, count);

  const pace_record pace(body, count);
  const range left{testing ? 0 : pace.run_while_brief(closure, grain), count};
  if (left.begin == count) return;
  if (!leave_bundle()) refuse_captured_call(); // That changes the current task.
  const node& caller = *this_thread.current_task();
  const auto shared = std::make_shared<loop>(left, grain, helpers, body, closure);
  if (const std::uint64_t seed = owner.config.schedule.value_or(1); testing && seed != 0) {
    shared->disorder(seed);
  }
  // A repeatable schedule has the same ranges, on one thread.
  const std::size_t wanted = owner.config.schedule ? 0 : helpers;
  std::vector<handle<node>> submitted;
  submitted.reserve(wanted);
  for (bool more = true; more; more = shared->step()) recruit(caller, shared, wanted, submitted);
  for (std::size_t i = 0; i < submitted.size(); ++i) {
    if (shared->take(i)) submitted[i] = {};
  }
  for (const handle<node>& helper : submitted) {
    // A helper uses this stack. If it is part of a deadlock, a wait inside the loop's body is told.
    if (helper)
      wait({.target = *helper, .call = "parallel_for", .where = where, .never_yields = true});
  }
  if (shared->error) std::rethrow_exception(std::exchange(shared->error, nullptr));
}

} // namespace quiesce::detail
