// Later tasks wait for a child that takes its parent's place. So if that child waited for one of
// them, through an event or through data that the parent has made, neither could ever start.
#include "engine/submit/nested_tasks.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/summaries.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// The running ancestor, or the holder, whose place in the order of `origin` the node has; or null.
/// Needs the submission lock.
const node* place_above(const node& subject, const datum& origin) noexcept {
  const auto use = std::ranges::find_if(
      subject.uses(), [&origin](const edge& each) { return &origin_of(*each.target) == &origin; });
  const alias_state& outer = use->target->whole->alias;
  return outer.parent ? outer.parent : outer.holder.get();
}

} // namespace

/// Whether one of the node's uses has to wait for the parent, or for an ancestor whose place that
/// has.
bool nested_tasks::waits_for_own_place(node& other) const noexcept {
  const std::lock_guard lock(other.lock);
  if (other.ended()) return false;
  for (const edge& use : other.uses()) {
    const auto is_in_the_way = [&](const edge& own) {
      const std::uint64_t number = own.owner().sequence;
      if (own.target != use.target || number == other.sequence) return false;
      // The holder has the commute lock until the children have ended.
      return (own.how == mode::commute && use.how == mode::commute) ||
             (conflict(own.how, use.how) &&
              (own.how == mode::reduce ? use.owner().internal : number < other.sequence));
    };
    if (use.unqueued || use.target->whole->alias.siblings == this) continue;
    if (use.target->reduction && std::ranges::any_of(parent_.uses(), is_in_the_way)) return true;
    const datum& origin = origin_of(*use.target);
    for (const node* each = held_.find(origin) ? &parent_ : nullptr; each;
         each = place_above(*each, origin)) {
      if (std::ranges::any_of(each->uses(), is_in_the_way)) return true;
    }
  }
  return false;
}

/// A fence does not list its tasks, so this goes by when and where its group was used.
bool nested_tasks::may_count_later_task(node& fence) const noexcept {
  const std::lock_guard lock(fence.lock);
  if (fence.ended()) return false;
  const task_scope& scope = scope_of(fence);
  return scope.made_by == parent_.sequence ? this_thread.current_body()->has_later_child.load()
                                           : scope.closed_after >= first_ancestor_;
}

bool nested_tasks::depends_on_later_task(std::span<const use> accesses,
                                         std::vector<handle<node>> found) {
  constexpr std::size_t most_remembered = std::size_t{1} << 16;
  const auto is_new = [this](const use& each) {
    return each.target->whole->made_by == parent_.sequence && each.how != mode::reduce;
  };
  if (found.empty() && std::ranges::none_of(accesses, is_new)) return false;

  graph_edit edit(*parent_.owner);
  if (independent_.size() > most_remembered) independent_.clear();
  use_set passed;
  for (const use& each : accesses) {
    if (is_new(each) && writes(each.how)) close_summaries(edit, *each.target);
    for (datum* const cell :
         is_new(each) ? cells_of(edit, *each.target) : std::span<datum* const>{}) {
      if (cell->open_epoch) close_epoch(edit, *cell);
      const std::lock_guard lock(cell->queue.lock);
      const edge* const last = cell->queue.last();
      // One that it shares its access with waits for all that it would.
      if (!last || conflict(last->how, each.how) || !independent_.contains(last->owner().sequence))
        add_conflicting(last, each.how, found, &passed);
    }
  }
  std::vector<std::uint64_t> visited;
  bool depends = false;
  for (std::size_t i = 0; i < found.size() && !depends; ++i) {
    node& each = *found[i];
    if (each.owner != parent_.owner || each.kind == node_kind::promise) continue;
    if (each.kind == node_kind::fence) {
      depends = may_count_later_task(each);
    } else if (independent_.insert(each.sequence).second) {
      visited.push_back(each.sequence);
      depends = waits_for_own_place(each);
      if (each.sequence > first_ancestor_) add_predecessors(each, found, &passed);
    }
  }
  for (const std::uint64_t number : depends ? std::span(visited) : std::span<std::uint64_t>{})
    independent_.erase(number);
  return depends;
}

void check_resize(const node& child, datum& alias) {
  const datum& origin = *alias.alias.origin;
  const std::lock_guard lock(child.owner->submission);
  for (const node* each = place_above(child, origin); each; each = place_above(*each, origin)) {
    if (each->kind != node_kind::task) continue;
    throw usage_error(
        fmt::format("{} resizes {} while {} still has it as an argument; let that task return "
                    "instead of waiting, and submit the rest of it as another child",
                    describe(child), describe(alias), describe(*each)));
  }
}

} // namespace quiesce::detail
