#include "engine/cluster/global_deadlock.hpp"

#include "engine/graph/context.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/stall.hpp"

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// Ranks that have diverged are stuck too, so they get time to find that out before they report.
constexpr double seconds_to_check = 0.05;
constexpr double seconds_to_report = 0.3;
constexpr std::size_t most_ranks_explained = 16;

using decision_message = control::numbered<control_kind::deadlock_decision>;

} // namespace

bool global_deadlock_detector::observe(const std::optional<rank_snapshot>& seen, bool in_collective,
                                       bool waits_for_room, bool explained) {
  const double now = coarse_now();
  std::optional<std::uint64_t> state;
  if (seen && !comm_.has_payloads_in_flight() && !comm_.abort_cause) {
    state =
        mix_hash(mix_hash(seen->waiter, seen->progress), comm_.outbox.sent + comm_.outbox.received);
  }
  const bool unchanged = state && state == std::exchange(state_, state);
  if (!unchanged) {
    state_ = state;
    since_ = now;
    reported_stuck_ = false;
  }
  if (status_requested_ && explained) {
    status_requested_ = false;
    status_reply reply{comm_.outbox.sent - comm_.outbox.received,
                       state.value_or(0),
                       unchanged && reported_stuck_,
                       seen && seen->provable,
                       waits_for_room,
                       seen && seen->in_destructor ? blocked_in::destructor
                       : in_collective             ? blocked_in::collective
                                                   : blocked_in::own_wait};
    own_waiter_ =
        seen && reply.where == blocked_in::own_wait ? std::optional(seen->waiter) : std::nullopt;
    comm_.outbox.post(0, reply, bytes_of(seen ? seen->explanation : ""));
    since_ = now;
    reported_stuck_ = false;
  } else if (unchanged && now - since_ >= seconds_to_report &&
             !std::exchange(reported_stuck_, true)) {
    comm_.outbox.post(0, control::stuck{});
  }
  return unchanged && now - since_ >= seconds_to_check;
}

std::optional<global_deadlock_detector::decision>
global_deadlock_detector::read(const control_message& message) {
  if (message.kind == control_kind::deadlock_decision) {
    return decision{static_cast<deadlock_action>(message.as<decision_message>().number),
                    text_of(message.body), own_waiter_};
  }
  if (message.kind == control_kind::status_request) status_requested_ = true;
  if (message.kind == control_kind::stuck) stuck_.insert(message.from);
  if (message.kind == control_kind::status_reply) {
    stuck_.erase(message.from);
    replies_[message.from] = {message.as<status_reply>(), text_of(message.body)};
    if (std::ssize(replies_) == comm_.ranks) decide();
  }
  if (!polling_ && std::ssize(stuck_) == comm_.ranks) {
    polling_ = true;
    comm_.broadcast(control::status_request{});
  }
  return std::nullopt;
}

void global_deadlock_detector::decide() {
  polling_ = false;
  const auto replies = std::exchange(replies_, {});
  const auto count = [&replies](auto&& holds) {
    return std::ranges::count_if(replies,
                                 [&holds](const auto& each) { return holds(each.second.first); });
  };
  std::uint64_t balance = 0;
  std::uint64_t state = 0;
  for (const auto& [rank, each] : replies) {
    balance += each.first.balance;
    state = mix_hash(state, each.first.state);
  }
  if (balance != 0 || count([](const status_reply& each) { return each.unchanged == 0; }) > 0)
    return;
  if (count([](const status_reply& each) { return each.waits_for_room != 0; }) > 0) {
    return comm_.broadcast(
        decision_message{static_cast<std::uint64_t>(deadlock_action::grow_budget)});
  }
  if (count([](const status_reply& each) { return each.provable == 0; }) > 0) return;

  // If there are too many ranks to list, those that only wait for the others are left out first.
  std::string explanation =
      "deadlock across ranks: every rank waits, and no message is on its way.";
  const auto tells_much = [](const auto& each) {
    return std::ranges::count(each.second.second, '\n') > 1;
  };
  const bool all_fit = replies.size() <= most_ranks_explained;
  std::size_t explained = 0;
  for (const auto& each : replies) {
    if (!all_fit && (!tells_much(each) || explained == most_ranks_explained)) continue;
    ++explained;
    explanation += "\n  " + each.second.second;
  }
  if (!all_fit) explanation += fmt::format("\n  And {} more ranks.", replies.size() - explained);

  const auto in = [&count](blocked_in where) {
    return count([where](const status_reply& each) { return each.where == where; });
  };
  const deadlock_action what = in(blocked_in::own_wait) > 0 ? deadlock_action::interrupt_own_waits
                               : in(blocked_in::destructor) == 0
                                   ? deadlock_action::interrupt_collective
                                   : deadlock_action::abort_all;
  const bool only_report = comm_.owner.config.deadlock == on_deadlock::report;
  if (only_report && std::exchange(reported_state_, state) != state) {
    comm_.deferred.reports.push_back(fmt::format("quiesce: {}\n", explanation));
  }
  if (!only_report)
    comm_.broadcast(decision_message{static_cast<std::uint64_t>(what)}, bytes_of(explanation));
}

std::optional<rank_snapshot> take_snapshot(context& owner, const thread_state* submitter,
                                           bool explains) {
  const std::uint64_t progress = owner.retired() + owner.submitted;
  if (!owner.idle() || briefly_blocked_tasks > 0) return std::nullopt;
  const std::vector<blocked_thread> threads = blocked_threads();
  const auto own = std::ranges::find(threads, submitter, &blocked_thread::state);
  if (own == threads.end() || own->timed || own->owner.get() != &owner) return std::nullopt;
  rank_snapshot seen{own->id, own->in_destructor, progress, !owner.follows_others, {}};
  if (!explains) return seen;

  // Every open promise or view of this runtime has to be held by a thread that waits for this
  // runtime. Otherwise its holder could still end it.
  std::set<const node*> held;
  for (const blocked_thread& thread : threads) {
    if (thread.timed || thread.owner.get() != &owner) continue;
    for (const handle<node>& each : thread.holdings) held.insert(each.get());
  }
  for (const activity& each : owner.activities()) {
    if (each.subject->kind != node_kind::message && !held.contains(each.subject.get()))
      seen.provable = false;
  }
  seen.explanation = explain_waiter(own->id);
  return seen;
}

} // namespace quiesce::detail
