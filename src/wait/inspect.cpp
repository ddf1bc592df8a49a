#include "wait/inspect.hpp"

#include "graph/datum.hpp"
#include "graph/ledger.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <unordered_set>

namespace quiesce::detail {
namespace {

constexpr std::uint64_t no_writer = std::numeric_limits<std::uint64_t>::max();

step step_to(const edge& later) noexcept {
  return {handle<node>::share(&later.owner()), step::reason::data, later.index};
}

const char* verb_of(mode how) noexcept {
  return how == mode::read ? "read" : how == mode::write ? "write" : "update";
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
  if (writes(use.how)) {
    for (const edge* later = use.later(); later; later = later->later()) {
      if (later != use.later() && writes(later->how)) break;
      steps.push_back(step_to(*later));
      if (writes(later->how)) break;
    }
    return;
  }

  const std::uint64_t sequence = use.owner().sequence;
  auto run = read_runs_.upper_bound({use.target, sequence});
  if (run != read_runs_.end() && run->first.first != use.target) run = read_runs_.end();
  const auto in_run = [&](const edge& reader) {
    return run != read_runs_.end() && reader.owner().sequence >= run->second.first_reader;
  };
  const edge* later = &use;
  while (later && !writes(later->how) && !in_run(*later)) later = later->later();
  if (!later || writes(later->how)) {
    const read_run found{sequence, later ? step_to(*later) : step{}};
    run = read_runs_
              .emplace(std::pair{use.target, later ? later->owner().sequence : no_writer}, found)
              .first;
  }
  run->second.first_reader = std::min(run->second.first_reader, sequence);
  if (run->second.writer.to) steps.push_back(run->second.writer);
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
    steps.push_back({handle<node>::share(&after->owner()), from.kind == node_kind::fence
                                                               ? step::reason::earlier_fence
                                                               : step::reason::after});
  }
  for (const edge& use : from.uses()) {
    if (!use.repeated) add_data_steps(use, steps);
  }
}

std::vector<handle<node>> nodes_behind(std::vector<handle<node>> roots, std::size_t most) {
  graph_walker walker({}, false);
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
  std::vector<std::size_t> told;
  for (std::size_t i = path.size(); i-- > 0;) {
    if (path[i].why != step::reason::earlier_fence) told.push_back(i);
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
    text += ",\n    " + describe_step(i == 0 ? start : *path[i - 1].to, path[i]);
  }
  return text;
}

bool surely_precedes(node& task, const node& target) noexcept {
  // All that comes after a task which has not started is pending, so none of it can go away.
  std::array<node*, 32> frontier{&task};
  std::size_t count = 1;
  bool found = false;
  const auto add = [&](node& later) {
    // A view is left out, because its waiter may withdraw it at any time.
    found = found || &later == &target;
    if (later.kind == node_kind::task && count < frontier.size()) frontier[count++] = &later;
  };
  for (std::size_t i = 0; i < count && !found; ++i) {
    node& each = *frontier[i];
    const std::lock_guard lock(each.lock);
    if (&each == &target || each.group_fence == &target) return true;
    for (const edge* after = each.followers; after; after = after->next) add(after->owner());
    for (const edge& use : each.uses()) {
      const std::lock_guard queue(use.target->queue.lock);
      if (use.linked && use.later() && (writes(use.how) || writes(use.later()->how))) {
        add(use.later()->owner());
      }
    }
  }
  return found;
}

} // namespace quiesce::detail
