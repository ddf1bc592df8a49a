// One atomic change to the graph: it holds the submission lock, and puts off what must not be done
// under that until it ends.
#pragma once

#include "engine/graph/dispatch.hpp"
#include "engine/submit/local_runtime.hpp"

#include <mutex>
#include <vector>

namespace quiesce::detail {

/// The caller keeps the runtime's context alive.
class graph_edit {
public:
  explicit graph_edit(context& runtime) noexcept
      : owner(runtime_of(runtime)), lock_(runtime.submission) {}
  graph_edit(const graph_edit&) = delete;
  ~graph_edit() {
    unlock();
    if (!ready.empty()) dispatch_submitted(ready, owner);
  }

  void unlock() noexcept {
    if (lock_.owns_lock()) lock_.unlock();
  }
  void drop_later(handle<datum> unwanted) { dropped_.push_back(std::move(unwanted)); }

  /// Counts a node on the calling task's fences where it can, and else on the open ones. A node
  /// that `inherits` joins that task's group unless `group` is given. If this throws, nothing has
  /// changed.
  void count(node& subject, task_scope* group, bool inherits);
  /// Links a node whose edges are filled in, and gives the graph a reference to it. A task has to
  /// have been counted; it is given its number among the runtime's tasks.
  std::uint64_t link(node& subject) noexcept;
  /// The same for a sync node that shares the place of the running `task`.
  void link_beside(node& subject, const node& task) noexcept;

  local_runtime& owner;
  ready_list ready;

private:
  std::vector<handle<datum>> dropped_;
  std::unique_lock<spin_lock> lock_;
};

/// A CPU task of the engine's own, with blank uses. Its body gets no arguments, and is moved under
/// the submission lock.
template <class Body>
handle<node> make_internal_task(context& owner, std::string_view name, std::size_t uses,
                                location where, Body body, std::size_t afters = 0) {
  using closure = bodies<cpu_context, Body, no_bodies>;
  static_assert(std::is_nothrow_move_constructible_v<Body>);
  auto task = handle<node>::adopt(make_node(
      owner, node_kind::task,
      {uses, afters, sizeof(closure), alignof(closure), name, owner.trace != nullptr}, where));
  task->table = &body_table_of<closure>;
  task->kinds = cpu_only;
  task->internal = true;
  ::new (task->payload()) closure{{}, std::move(body)};
  return task;
}

/// Counts and links it. The runtime must not have stopped.
void link_internal_task(graph_edit& edit, node& task, bool inherits_group = false) noexcept;

inline void set_use(edge& use, datum& target, mode how) noexcept {
  use.target = &target;
  use.how = how;
}

} // namespace quiesce::detail
