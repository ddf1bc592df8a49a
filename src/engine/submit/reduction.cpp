#include "engine/submit/reduction.hpp"

#include "engine/graph/partition.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/sync_node.hpp"

namespace quiesce::detail {
namespace {

/// An `in_order` epoch has one task, and its copy should not have to wait long to be freed.
constexpr int in_order_priority = 1 << 30;
/// From one milestone to the next. Twice as many epochs may hold copies.
constexpr std::size_t merges_per_core = 4;

/// Has a new epoch's tasks wait for an earlier merge into its first cell, unless that has ended.
void hold_back(graph_edit& edit, datum& epoch, datum& cell) {
  datum* const milestone = cell.milestones.front().get();
  if (!milestone || this_thread.current_task() || is_idle(*milestone)) return;
  const handle<node> sync_node =
      make_sync_node(edit.owner, "start of a reduction", 2, epoch.made_at);
  sync_node->always = true;
  set_use(sync_node->edges()[0], *milestone, mode::read);
  set_use(sync_node->edges()[1], epoch, mode::write);
  edit.link(*sync_node);
  epoch.reduction->held_back = true;
}

/// Counts a merge, and returns the milestone that it is to write; or null.
datum* next_milestone(graph_edit& edit, datum& cell) {
  const auto period = merges_per_core * static_cast<std::size_t>(edit.owner.config.threads);
  if (++cell.merges % period != 0) return nullptr;
  auto& [older, newer] = cell.milestones;
  edit.drop_later(std::exchange(older, std::move(newer)));
  newer = handle<datum>::adopt(new datum(cell.owner, {}, cell.made_at));
  return newer.get();
}

} // namespace

std::size_t devices_for(const datum& model) noexcept {
  return model.type ? 0 : runtime_of(model).device_list.known().size() - 1;
}

datum& epoch_for(graph_edit& edit, datum& target, const reducer& folding, location where) {
  const std::span<datum* const> cells = cells_of(edit, target);
  if (datum* const open = cells.front()->open_epoch.get();
      open && open->reduction->accepts(target.area(), folding, devices_for(target))) {
    return *open;
  }
  if (target.borrowed && !target.whole->alias.origin)
    edit.owner.unsettled_loans.insert(target.whole);
  const auto epoch = handle<datum>::adopt(new datum(target.owner, target.shape, where));
  epoch->type = target.type;
  epoch->reduction =
      std::make_unique<reduction_epoch>(*epoch, target.area(), folding, devices_for(target));
  epoch->reduction->origin = &origin_of(target);
  epoch->reduction->origin_area = area_in_origin(target);
  epoch->reduction->first_cell = cells.front();
  if (const node* const parent = target.whole->alias.parent)
    epoch->reduction->among_children_of = parent->sequence;
  epoch->name = "the reduction into " + describe(target);
  for (datum* const cell : cells) {
    if (cell->open_epoch) close_epoch(edit, *cell);
    cell->open_epoch = epoch;
    cell->indirect = true;
  }
  if (!cells.front()->written) epoch->source = datum_source::first_reduction;
  hold_back(edit, *epoch, *cells.front());
  return *epoch;
}

void close_epoch(graph_edit& edit, datum& cell) noexcept {
  datum& model = *cell.open_epoch;
  reduction_epoch& epoch = *model.reduction;
  epoch.closed = true;
  std::vector<datum*> cells{&cell};
  if (cell.whole->cells && cell.bytes() > 0) cell.whole->cells->list(epoch.area, cells);

  // It has no task if the only one was refused.
  if (model.written) {
    const auto merge = [&epoch, count = cells.size()] {
      for (const edge& use : this_thread.current_task()->uses().first(count)) {
        epoch.merge_into(*use.target, reads(use.how));
      }
    };
    // Among a task's children, the merge is one more.
    node* const parent = cell.whole->alias.parent;
    const bool is_held = parent && parent->path == route::host;
    const std::size_t devices = epoch.devices();
    datum* const milestone = next_milestone(edit, *cells.front());
    const handle<node> task = make_internal_task(edit.owner, "merge a reduction",
                                                 cells.size() + devices + (milestone ? 2 : 1),
                                                 model.made_at, merge, is_held ? 1 : 0);
    if (is_held) hold_child(*task, *parent);
    task->priority = epoch.in_order ? in_order_priority : 0;
    edge* next = task->edges();
    for (datum* const each : cells) {
      set_use(*next++, *each, std::exchange(each->written, true) ? mode::update : mode::write);
    }
    for (std::size_t i = 1; i <= devices; ++i) {
      set_use(*next++, epoch.copy_on(static_cast<int>(i)), mode::read);
    }
    set_use(*next++, model, mode::update);
    if (milestone) set_use(*next, *milestone, mode::write);
    link_internal_task(edit, *task);
  }
  for (datum* const each : cells) {
    edit.drop_later(std::move(each->open_epoch));
    update_indirect(*each);
  }
}

} // namespace quiesce::detail
