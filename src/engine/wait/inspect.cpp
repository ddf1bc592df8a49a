#include "engine/wait/inspect.hpp"

#include "engine/graph/datum.hpp"
#include "engine/graph/task_scope.hpp"
#include "engine/graph/view_state.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>
#include <unordered_set>

namespace quiesce::detail {
namespace {

constexpr std::uint64_t no_end = std::numeric_limits<std::uint64_t>::max();
/// Where N uses that are granted together are followed by M more, only so many of the N get
/// all M steps. A walk that has come by that often has seen the M, so at worst it misses a proof.
constexpr std::size_t most_repeats = 64;

step step_to(const edge& later) noexcept {
  return {handle<node>::share(&later.owner()), step::reason::data, later.index};
}

const char* verb_of(mode how) noexcept {
  return how == mode::read     ? "read"
         : !reads(how)         ? "write"
         : how == mode::reduce ? "join"
                               : "update";
}

/// To the uses that are granted together with `first`.
void add_next_granted(const edge* first, std::vector<step>& steps) {
  for (const edge* use = first; use && (use == first || !conflict(first->how, use->how));
       use = use->later()) {
    steps.push_back(step_to(*use));
  }
}

/// The datum of one of a node's uses, unless the node has ended and may have let go of it.
std::string describe_use(node& user, std::uint32_t index) {
  const std::lock_guard lock(user.lock);
  return user.ended() ? "its data" : describe(*user.uses()[index].target);
}

std::string describe_step(node& from, const step& next) {
  switch (next.why) {
  case step::reason::data:
    return fmt::format("which needs to {} {}, {} {}", verb_of(next.to->uses()[next.use].how),
                       describe_use(*next.to, next.use),
                       from.kind == node_kind::view ? "held by" : "and so comes after",
                       describe(from));
  case step::reason::after: return fmt::format("which comes after {}", describe(from));
  case step::reason::parent:
    return fmt::format("which shares data with its parent, {}", describe(from));
  case step::reason::earlier_fence:
  case step::reason::member: return fmt::format("among them {}", describe(from));
  case step::reason::blocked: break;
  }
  return fmt::format("which cannot end while {}", describe_wait(*next.thread));
}

} // namespace

graph_walker::graph_walker(const std::vector<blocked_thread>& threads, bool through_timed_waits) {
  for (const blocked_thread& each : threads) {
    if (through_timed_waits || !each.timed) waiting_for_.emplace(each.target.get(), &each);
  }
}

void graph_walker::add_data_steps(const edge& use, std::vector<step>& steps) {
  const std::lock_guard lock(use.target->queue.lock);
  if (!use.linked) return;
  if (exclusive(use.how)) return add_next_granted(use.later(), steps);
  if (use.how == mode::commute && use.target->commute_holder == &use.owner()) {
    for (const edge* other = use.target->queue.first(); other && other->how == mode::commute;
         other = other->later()) {
      if (other != &use) steps.push_back(step_to(*other));
    }
  }

  const std::uint64_t sequence = use.owner().sequence;
  auto run = runs_.upper_bound({use.target, sequence});
  if (run != runs_.end() && run->first.first != use.target) run = runs_.end();
  const auto in_run = [&](const edge& other) {
    return run != runs_.end() && other.owner().sequence >= run->second.first;
  };
  const edge* later = &use;
  while (later && later->how == use.how && !in_run(*later)) later = later->later();
  if (!later || later->how != use.how) {
    shared_run found{sequence, {}};
    add_next_granted(later, found.next);
    run = runs_
              .emplace(std::pair{use.target, later ? later->owner().sequence : no_end},
                       std::move(found))
              .first;
  }
  shared_run& known = run->second;
  known.first = std::min(known.first, sequence);
  const std::size_t count = ++known.times_taken <= most_repeats
                                ? known.next.size()
                                : std::min<std::size_t>(known.next.size(), 1);
  steps.insert(steps.end(), known.next.begin(),
               known.next.begin() + static_cast<std::ptrdiff_t>(count));
}

void graph_walker::add_steps(node& from, std::vector<step>& steps) {
  const auto [first, last] = waiting_for_.equal_range(&from);
  for (auto each = first; each != last; ++each) {
    if (reached(from)) break;
    for (const handle<node>& held : each->second->holdings) {
      steps.push_back({.to = held, .why = step::reason::blocked, .thread = each->second});
    }
  }

  const std::lock_guard lock(from.lock);
  if (from.ended()) return;
  for (node* const fence : {from.group_fence, from.fence}) {
    if (fence) steps.push_back({handle<node>::share(fence), step::reason::member});
  }
  for (const edge* after = from.followers; after; after = after->next) {
    node& later = after->owner();
    steps.push_back({handle<node>::share(&later), later.kind == node_kind::fence
                                                      ? step::reason::earlier_fence
                                                  : after->holds_child() ? step::reason::parent
                                                                         : step::reason::after});
  }
  for (const edge& use : from.uses()) {
    if (!use.unqueued) add_data_steps(use, steps);
  }
}

std::vector<handle<node>> nodes_behind(std::vector<handle<node>> roots, std::size_t most,
                                       const std::vector<blocked_thread>& threads) {
  graph_walker walker(threads, false);
  const auto root_count = std::ssize(roots);
  std::vector<handle<node>> all = std::move(roots);
  std::unordered_set<const node*> seen;
  for (std::size_t i = 0; i < all.size() && seen.size() < most; ++i) {
    for (step& next : walker.steps_from(*all[i])) {
      if (seen.insert(next.to.get()).second) all.push_back(std::move(next.to));
    }
  }
  all.erase(all.begin(), all.begin() + root_count);
  return all;
}

std::string describe_wait(const blocked_thread& thread) {
  return fmt::format("{} waits in {} at {} for {}", thread.thread, thread.call,
                     describe(thread.where), describe(*thread.target));
}

std::string describe_path(node& start, const std::vector<step>& path) {
  constexpr std::size_t shown_at_each_end = 8;
  // A sync node that only passes its data's order on would explain nothing.
  const auto passes_on = [&path](std::size_t i) {
    return path[i].to->kind == node_kind::sync && i + 1 < path.size() &&
           (path[i + 1].why == step::reason::data || state_of(*path[i].to).closes_aliases);
  };
  std::vector<std::size_t> told;
  for (std::size_t i = path.size(); i-- > 0;) {
    if (path[i].why != step::reason::earlier_fence && !passes_on(i)) told.push_back(i);
  }
  std::string text;
  for (std::size_t line = 0; line < told.size(); ++line) {
    if (line == shown_at_each_end && told.size() > (2 * shown_at_each_end) + 1) {
      const std::size_t resume = told.size() - shown_at_each_end;
      text += fmt::format(",\n    ... {} more links, down to {}", resume - line,
                          describe(*path[told[resume]].to));
      line = resume;
    }
    const std::size_t i = told[line];
    std::size_t from = i;
    while (from > 0 && passes_on(from - 1)) --from;
    text += ",\n    " + describe_step(from == 0 ? start : *path[from - 1].to, path[i]);
  }
  return text;
}

} // namespace quiesce::detail
