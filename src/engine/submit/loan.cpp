// The end of a loan.
#include "engine/submit/loan.hpp"

#include "engine/graph/partition.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/submit/uses.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/wait.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

void mark_ended(datum& loan) noexcept {
  loan.loan_ended = true;
  loan.indirect = true;
  runtime_of(loan).unsettled_loans.erase(&loan);
}

/// Returns the sync nodes that do it. Each cell has its own, which poison cancels and whose failure
/// poisons that cell.
std::vector<handle<node>> send_home(graph_edit& edit, datum& loan, location where) {
  if (loan.home == host_memory_node || !loan.writable ||
      !edit.owner.unsettled_loans.contains(&loan))
    return {};
  std::vector<handle<node>> sync_nodes;
  for (datum* const cell : cells_of(edit, loan)) {
    if (cell->open_epoch) close_epoch(edit, *cell);
    node& sync_node = *sync_nodes.emplace_back(
        make_sync_node(edit.owner, "return of a loan to its device", 1, where));
    set_use(sync_node.edges()[0], *cell, mode::update);
    pin_to(sync_node, edit.owner.device_list.known()[static_cast<std::size_t>(loan.home)]);
    edit.link(sync_node);
  }
  return sync_nodes;
}

/// For a loan of device memory that has ended: after its last use, the devices forget it.
void disown(datum& loan, location where) {
  graph_edit edit(*loan.owner);
  if (edit.owner.stopped) return;
  const std::span<datum* const> cells = cells_of(edit, loan);
  const handle<node> sync_node = make_sync_node(edit.owner, "end of a loan", cells.size(), where);
  sync_node->always = true;
  state_of(*sync_node).stays = true;
  for (edge* next = sync_node->edges(); datum* const cell : cells)
    set_use(*next++, *cell, mode::update);
  edit.link(*sync_node);
}

/// The view that follows every use so far; null if the loan has ended, or needed nothing to end
/// now.
handle<node> submit_end(datum& loan, location where) {
  graph_edit edit(*loan.owner);
  if (!loan.indirect && loan.home == host_memory_node && is_idle(loan)) mark_ended(loan);
  if (loan.loan_ended) return {};
  send_home(edit, loan, where);
  handle<node> view = make_view(edit, {&loan, mode::update}, "end of a loan", true, where);
  state_of(*view).stays = loan.home != host_memory_node;
  edit.link(*view);
  return view;
}

/// Marks the loan as ended, unless something has come after `last`.
void try_to_end(datum& loan, const node& last) noexcept {
  const std::lock_guard submission(loan.owner->submission);
  for (const edge& use : last.uses()) {
    const std::lock_guard lock(use.target->queue.lock);
    if (use.later() || use.target->open_epoch) return;
  }
  mark_ended(loan);
}

bool used_by_running_task(const datum& loan) noexcept {
  for (const frame* each = this_thread.frames; each; each = each->outer) {
    for (const edge& use : each->task()->uses()) {
      if (&origin_of(*use.target) == &loan) return true;
    }
  }
  return false;
}

/// Then its memory probably ends with the task, so its end must not be deferred.
bool made_by_running_task(const datum& loan) noexcept {
  return loan.made_by != 0 && loan.made_by == this_thread.task_number(*loan.owner);
}

void finish_loan(datum& loan, const char* call, bool in_destructor, location where) {
  // A task that uses the loan may submit more that do, so this goes on until none is left.
  while (const handle<node> view = submit_end(loan, where)) {
    if ((in_destructor && used_by_running_task(loan) && defer(*view)) ||
        !await_grant({.target = *view,
                      .call = call,
                      .where = where,
                      .in_destructor = in_destructor,
                      .may_defer = in_destructor && !made_by_running_task(loan)})) {
      const std::lock_guard lock(loan.owner->submission);
      mark_ended(loan);
      break;
    }
    try_to_end(loan, *view);
    close_view(*view, status::done);
  }
  if (loan.home != host_memory_node) disown(loan, where);
  loan.owner->loans.remove(&loan, loan.lent, loan.writable);
}

} // namespace

void merge_into_loans(graph_edit& edit) noexcept {
  for (datum* const loan : edit.owner.unsettled_loans) {
    for (datum* const cell : cells_of(edit, *loan)) {
      if (cell->open_epoch) close_epoch(edit, *cell);
    }
  }
}

void send_loans_home(context& owner) noexcept {
  std::vector<handle<node>> sync_nodes;
  {
    graph_edit edit(owner);
    for (datum* const loan : runtime_of(owner).unsettled_loans) {
      std::ranges::move(send_home(edit, *loan, loan->made_at), std::back_inserter(sync_nodes));
    }
    runtime_of(owner).unsettled_loans.clear();
  }
  // One that is behind a hint or a cut has not been placed yet, and a closed device would refuse
  // it. But views may outlive the runtime, so what is behind those is not waited for.
  std::vector<handle<node>> held_back = nodes_behind(owner.host_views());
  std::ranges::sort(held_back, {}, &handle<node>::get);
  for (const handle<node>& sync_node : sync_nodes) {
    if (std::ranges::binary_search(held_back, sync_node.get(), {}, &handle<node>::get)) continue;
    wait({.target = *sync_node,
          .call = "the destructor of the runtime made",
          .where = owner.made_at,
          .in_destructor = true});
  }
}

void end_loan(datum* object, location where) {
  if (!object) return;
  object->owner->check_process();
  finish_loan(*object, "loan::release", false, where);
  if (const handle<failure> poison = poison_of(*object)) poison->deliver();
}

void drop_loan(datum* object) noexcept {
  if (!object || object->owner->forked() || object->owner->abandoned) return;
  finish_loan(*object, "the destructor of the loan made", true, object->made_at);
}

} // namespace quiesce::detail
