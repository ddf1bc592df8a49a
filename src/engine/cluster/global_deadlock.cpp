#include "engine/cluster/global_deadlock.hpp"

#include "engine/runtime/core.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/stall.hpp"

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

/// Ranks that have diverged are stuck too, and are given time to find that out first.
constexpr double seconds_to_check = 0.05;
constexpr double seconds_to_tell = 0.3;
constexpr std::size_t most_ranks_explained = 16;

using verdict_letter = letter::numbered<letter_kind::verdict>;

} // namespace

bool watchdog::observe(const std::optional<sighting>& seen, bool in_collective, bool starved,
                       bool explained) {
  const double now = coarse_now();
  std::optional<std::uint64_t> state;
  if (seen && !office_.moving_payloads() && !office_.broken) {
    state =
        mix_hash(mix_hash(seen->waiter, seen->progress), office_.mail.sent + office_.mail.received);
  }
  const bool unmoved = state && state == std::exchange(state_, state);
  if (!unmoved) {
    state_ = state;
    since_ = now;
    told_ = false;
  }
  if (asked_ && explained) {
    asked_ = false;
    answer reply{office_.mail.sent - office_.mail.received,
                 state.value_or(0),
                 unmoved && told_,
                 seen && seen->provable,
                 starved,
                 seen && seen->in_destructor ? blockage::destructor
                 : in_collective             ? blockage::collective
                                             : blockage::own_wait};
    own_waiter_ =
        seen && reply.where == blockage::own_wait ? std::optional(seen->waiter) : std::nullopt;
    office_.mail.post(0, reply, bytes_of(seen ? seen->explanation : ""));
    since_ = now;
    told_ = false;
  } else if (unmoved && now - since_ >= seconds_to_tell && !std::exchange(told_, true)) {
    office_.mail.post(0, letter::stuck{});
  }
  return unmoved && now - since_ >= seconds_to_check;
}

std::optional<watchdog::orders> watchdog::read(const envelope& mail) {
  if (mail.kind == letter_kind::verdict) {
    return orders{static_cast<ruling>(mail.as<verdict_letter>().number), text_of(mail.tail),
                  own_waiter_};
  }
  if (mail.kind == letter_kind::probe) asked_ = true;
  if (mail.kind == letter_kind::stuck) stuck_.insert(mail.from);
  if (mail.kind == letter_kind::answer) {
    stuck_.erase(mail.from);
    answers_[mail.from] = {mail.as<answer>(), text_of(mail.tail)};
    if (std::ssize(answers_) == office_.ranks) decide();
  }
  if (!probing_ && std::ssize(stuck_) == office_.ranks) {
    probing_ = true;
    office_.tell_all(letter::probe{});
  }
  return std::nullopt;
}

void watchdog::decide() {
  probing_ = false;
  const auto answers = std::exchange(answers_, {});
  const auto count = [&answers](auto&& holds) {
    return std::ranges::count_if(answers,
                                 [&holds](const auto& each) { return holds(each.second.first); });
  };
  std::uint64_t balance = 0;
  std::uint64_t state = 0;
  for (const auto& [rank, each] : answers) {
    balance += each.first.balance;
    state = mix_hash(state, each.first.state);
  }
  if (balance != 0 || count([](const answer& each) { return each.unmoved == 0; }) > 0) return;
  if (count([](const answer& each) { return each.starved != 0; }) > 0) {
    return office_.tell_all(verdict_letter{static_cast<std::uint64_t>(ruling::give_way)});
  }
  if (count([](const answer& each) { return each.provable == 0; }) > 0) return;

  // Ranks that only wait for the others to catch up say least, so they go first if some have to.
  std::string explanation =
      "deadlock across ranks: every rank waits, and no message is on its way.";
  const auto tells_much = [](const auto& each) {
    return std::ranges::count(each.second.second, '\n') > 1;
  };
  const bool all_fit = answers.size() <= most_ranks_explained;
  std::size_t explained = 0;
  for (const auto& each : answers) {
    if (!all_fit && (!tells_much(each) || explained == most_ranks_explained)) continue;
    ++explained;
    explanation += "\n  " + each.second.second;
  }
  if (!all_fit) explanation += fmt::format("\n  And {} more ranks.", answers.size() - explained);

  const auto in = [&count](blockage where) {
    return count([where](const answer& each) { return each.where == where; });
  };
  const ruling what = in(blockage::own_wait) > 0      ? ruling::interrupt_own_waits
                      : in(blockage::destructor) == 0 ? ruling::interrupt_collective
                                                      : ruling::give_up;
  const bool only_report = office_.owner.config.deadlock == on_deadlock::report;
  if (only_report && std::exchange(reported_state_, state) != state) {
    office_.later.reports.push_back(fmt::format("quiesce: {}\n", explanation));
  }
  if (!only_report)
    office_.tell_all(verdict_letter{static_cast<std::uint64_t>(what)}, bytes_of(explanation));
}

std::optional<sighting> look_at(core& owner, const thread_state* submitter, bool explains) {
  const std::uint64_t progress = owner.workers.retired() + owner.submitted;
  if (!owner.idle() || briefly_blocked_tasks > 0) return std::nullopt;
  const std::vector<blocked_thread> threads = blocked_threads();
  const auto own = std::ranges::find(threads, submitter, &blocked_thread::state);
  if (own == threads.end() || own->timed || own->owner.get() != &owner) return std::nullopt;
  sighting seen{own->id, own->in_destructor, progress, !owner.follows_others, {}};
  if (!explains) return seen;

  // Whatever of this runtime is held has to be held by a thread that waits for this runtime.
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
