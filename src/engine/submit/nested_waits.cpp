// What a parent's waits do for its children: they let those start that are waited for, and then
// bring what those have written back to the parent.
#include "engine/submit/nested_tasks.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/wait/inspect.hpp"

#include <unordered_set>

namespace quiesce::detail {
namespace {

bool is_held_by(const node& child, const node& parent) noexcept {
  const edge* const after = holding_edge(child, &parent);
  return after && after->linked;
}

/// Closes the epoch if it is open, and returns its merge unless that has left the queue.
handle<node> merge_of(graph_edit& edit, datum& epoch) {
  if (!epoch.reduction->closed) close_epoch(edit, *epoch.reduction->first_cell);
  const std::lock_guard lock(epoch.queue.lock);
  const edge* const last = epoch.queue.last();
  return handle<node>::share(last && last->owner().internal ? &last->owner() : nullptr);
}

} // namespace

/// It is done at submission, since a cut or a merge may drop the last handle to those data later.
void nested_tasks::note_away(const node& child) {
  const bool may_leave_host = child.kinds != cpu_only;
  for (const edge& use : child.reduces || may_leave_host ? child.uses() : std::span<edge>{}) {
    datum& target = *use.target;
    const bool is_away =
        use.how == mode::reduce
            ? target.reduction->among_children_of == parent_.sequence
            : may_leave_host && target.whole->alias.origin &&
                  (target.alias.resizable ||
                   held_.writes_to(*held_.find(origin_of(target)), area_in_origin(target)));
    if (is_away) away_.emplace(&child, handle<datum>::share(&target));
  }
}

/// Needs the submission lock, which keeps other threads from releasing the child meanwhile.
void nested_tasks::release(node& child, ready_list& ready) {
  if (!is_held_by(child, parent_)) return;
  for (auto [each, last] = away_.equal_range(&child); each != last; each = away_.erase(each)) {
    released_.push_back({handle<node>::share(&child), std::move(each->second)});
    has_released_ = true;
  }
  release_child(child, parent_, ready);
}

void nested_tasks::release_all(std::span<node* const> children) {
  for (;;) {
    handle<node> copy;
    {
      graph_edit edit(*parent_.owner);
      // Nothing orders them after a copy that bypasses the queues. It ends by itself.
      const auto moving = std::ranges::find_if(awaited_, [](const handle<node>& each) {
        return each->kind == node_kind::sync && state_of(*each).bypasses_queues && !each->ended();
      });
      if (moving == awaited_.end()) {
        follow_own_resize();
        for (node* const child : children) release(*child, edit.ready);
        return;
      }
      copy = *moving;
    }
    wait({.target = *copy,
          .call = "a wait for children",
          .where = parent_.where(),
          .never_yields = true});
  }
}

void nested_tasks::release(node& child) { release_all(std::array{&child}); }

/// Adds the held children that a group's fence counts, and its members that are behind held
/// children.
void nested_tasks::add_members(const node& fence, std::vector<handle<node>>& found) const {
  std::vector<handle<node>> held;
  {
    const std::lock_guard lock(parent_.lock);
    for (const edge* after = parent_.followers; after; after = after->next) {
      if (after->holds_child()) held.push_back(handle<node>::share(&after->owner()));
    }
  }
  const auto add = [&](const handle<node>& each) {
    const std::lock_guard lock(each->lock);
    const bool counts =
        !each->ended() && each->group_fence && is_in_scope(*each->group_fence, fence);
    if (counts) found.push_back(each);
    return counts;
  };
  std::erase_if(held, add);
  for (const handle<node>& each : nodes_behind(std::move(held))) add(each);
}

void nested_tasks::release_for(node& target) {
  if (!has_held_.load(std::memory_order_acquire) || reached(target)) return;
  std::vector<handle<node>> found{handle<node>::share(&target)};
  std::vector<node*> held;
  std::unordered_set<const node*> seen;
  use_set passed;
  for (std::size_t i = 0; i < found.size(); ++i) {
    node& each = *found[i];
    if (each.owner != parent_.owner || (i > 0 && !seen.insert(&each).second)) continue;
    if (each.kind == node_kind::fence) {
      add_members(each, found);
    } else if (each.sequence > parent_.sequence) {
      if (is_held_by(each, parent_)) held.push_back(&each);
      add_predecessors(each, found, &passed);
    }
  }
  if (held.empty()) return;
  // Oldest last, since a worker takes its newest task first.
  std::ranges::sort(held, std::greater{}, &node::sequence);
  release_all(held);
}

/// First the released children's own children. Then the merges and the copies to the host that
/// their results need, which it submits. Then nothing.
std::vector<handle<node>> nested_tasks::next_to_reclaim() {
  // These two are dropped after the lock.
  std::vector<released_use> ended;
  std::vector<handle<node>> earlier;
  graph_edit edit(*parent_.owner);
  earlier.swap(awaited_);
  std::ranges::copy_if(earlier, std::back_inserter(awaited_),
                       [](const handle<node>& each) { return !each->ended(); });
  if (!awaited_.empty()) return awaited_;

  std::unordered_set<const datum*> skipped;
  for (const released_use& each : released_) {
    if (!each.child->ended()) skipped.insert(each.target.get());
  }
  const auto stays = [&skipped](const released_use& each) {
    return skipped.contains(each.target.get());
  };
  const auto others = std::ranges::partition(released_, stays);
  std::ranges::move(others, std::back_inserter(ended));
  released_.erase(others.begin(), others.end());
  for (const released_use& each : ended) {
    datum& target = *each.target;
    if (!skipped.insert(&target).second) continue;
    if (target.reduction) {
      if (handle<node> merge = merge_of(edit, target)) awaited_.push_back(std::move(merge));
    } else if (target.on_devices.load()) {
      // What is left in its queue is held. The copy goes too, since the parent may write next.
      node& copy = *awaited_.emplace_back(
          make_sync_node(edit.owner, "copy to the host for a parent", 1, parent_.where()));
      set_use(copy.edges()[0], target, mode::update);
      copy.always = true;
      state_of(copy).bypasses_queues = true;
      retain(&target);
      retain(&copy);
      edit.ready.push(copy);
    }
  }
  has_released_ = !awaited_.empty() || !released_.empty();
  return awaited_;
}

wait_end nested_tasks::reclaim(const wait_request& request) {
  const auto wait_for_all = [&request](const std::vector<handle<node>>& nodes) {
    for (const handle<node>& each : nodes) {
      const wait_end end = wait({.target = *each,
                                 .call = request.call,
                                 .where = request.where,
                                 .deadline = request.deadline,
                                 .in_destructor = request.in_destructor,
                                 .quiet = request.quiet,
                                 .reclaims = false});
      if (end != wait_end::reached) return end;
    }
    return wait_end::reached;
  };
  // A merge may release more children, so this goes on until nothing is left.
  while (has_released_.load()) {
    const std::vector<handle<node>> awaited = next_to_reclaim();
    if (awaited.empty()) break;
    if (const wait_end end = wait_for_all(awaited); end != wait_end::reached)
      return end == wait_end::own_task ? wait_end::reached : end;
  }
  return wait_end::reached;
}

} // namespace quiesce::detail
