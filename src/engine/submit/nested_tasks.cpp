#include "engine/submit/nested_tasks.hpp"

#include "engine/graph/datum_storage.hpp"
#include "engine/graph/rectangles.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/summaries.hpp"
#include "engine/submit/sync_node.hpp"

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// Up to so many areas that do not overlap get an alias each, which is cheaper than cutting one.
constexpr std::size_t most_pieces = 4;
constexpr std::uint8_t most_spare_holders = 32;
/// A holder that has been passed on so often is probably that of a task that resubmits itself.
constexpr std::uint32_t endless_generations = 1000;

/// `area` of the origin, in terms of `alias`.
rectangle within(const datum& alias, const rectangle& area) noexcept {
  return {area.row - alias.alias.row, area.column - alias.alias.column, area.rows, area.columns};
}

/// For a use of an alias: whether no sibling can have to wait for it.
bool is_last_of_family(const edge* use) noexcept {
  datum& cell = *use->target;
  if (!cell.whole->writable) return true;
  const std::lock_guard lock(cell.queue.lock);
  const node* const next = use->later() ? &use->later()->owner() : nullptr;
  return next && next->kind == node_kind::sync && state_of(*next).closes_aliases &&
         (use->how != mode::commute || cell.queue.first() == use);
}

} // namespace

nested_tasks::nested_tasks(node& parent)
    : parent_(parent), on_device_(parent.path != route::host), held_(parent),
      families_(held_.all().size()), first_ancestor_(parent.sequence) {
  for (const edge& use : parent.uses()) {
    const alias_state& outer = use.target->whole->alias;
    if (outer.origin) first_ancestor_ = std::min(first_ancestor_, outer.first_ancestor);
    if (use.how == mode::reduce) first_ancestor_ = 0; // It may have joined an ancestor's epoch.
  }
}

nested_tasks* nested_tasks::current() noexcept {
  const frame* const body = this_thread.current_body();
  return body ? static_cast<nested_tasks*>(body->children.load(std::memory_order_acquire))
              : nullptr;
}

nested_tasks* nested_tasks::for_child(const context& owner, std::span<const use> accesses) {
  frame* const body = this_thread.current_body();
  if (!body || body->task()->owner != &owner || body->task()->use_count == 0) return nullptr;
  const auto is_new = [body](const use& each) {
    return is_made_by(*body->task(), *each.target->whole);
  };
  if (std::ranges::all_of(accesses, is_new)) return nullptr;
  if (!current()) {
    std::unique_ptr<nested_tasks> made(new nested_tasks(*body->task()));
    if (child_tasks* none = nullptr; body->children.compare_exchange_strong(none, made.get()))
      return made.release();
  }
  return current();
}

bool nested_tasks::has_aliases_of(const datum& origin) const noexcept {
  const held_datum* const held = held_.find(origin);
  return held && !families_[static_cast<std::size_t>(held - held_.all().data())].aliases.empty();
}

/// A sync node with a use beside each of the parent's, and then `more_uses` blank ones.
handle<node> nested_tasks::make_beside(const held_datum& held, std::string_view name,
                                       std::size_t more_uses, bool after_parent) const {
  handle<node> result = make_sync_node(*parent_.owner, name, held.uses.size() + more_uses,
                                       parent_.where(), after_parent ? 1 : 0);
  for (edge* next = result->edges(); edge* const use : held.uses) {
    set_use(*next, *use->target, exclusive(use->how) ? mode::update : use->how);
    (next++)->previous = use;
    if (use->how == mode::commute) result->commutes = true;
  }
  if (after_parent) retain(result->afters().front().source = &parent_);
  state_of(*result).follows_resize = true;
  return result;
}

/// The error that a clean-up task has found in what it holds, or null.
failure* nested_tasks::poison_held(const held_datum& held) const noexcept {
  if (!parent_.always || on_device_) return nullptr;
  for (const edge* const use : held.uses) {
    if (failure* const poison = reads(use->how) ? use->target->poison.load() : nullptr)
      return poison;
  }
  return nullptr;
}

/// Gives the family a holder, unless it has one.
void nested_tasks::keep_place(graph_edit& edit, const held_datum& held) {
  family& own = family_of(held);
  if (own.holder) return;
  const alias_state& outer = held.uses.front()->target->whole->alias;
  const bool may_heal = held.writes && poison_held(held);
  own.spare_holders = outer.spare_holders;
  bool shares = !may_heal && outer.holder && std::ranges::all_of(held.uses, is_last_of_family);
  // After a theft it starts one more, so that two cores do not count on the same line.
  if (shares && state_of(*outer.holder).made_on != &this_thread &&
      own.spare_holders < most_spare_holders) {
    ++own.spare_holders;
    shares = false;
  }
  if (shares) {
    own.holder = outer.holder;
    own.generation = std::min(outer.generation + 1, endless_generations);
    // From here on a stall report can name it.
    if (own.generation == endless_generations &&
        !std::exchange(state_of(*own.holder).is_listed, true))
      edit.owner.add_holding(*own.holder);
    return;
  }
  const std::string name = parent_.name().empty()
                               ? "children of the task"
                               : fmt::format("children of task \"{}\"", parent_.name());
  // After the parent, so that what it poisons is not healed again by the parent's end.
  own.holder = make_beside(held, name, 0, true);
  state_of(*own.holder).made_on = &this_thread;
  // The aliases began with that poison. If none is left in them, the children have overwritten it
  // all.
  own.holder->always = !may_heal;
  for (edge& use : may_heal ? own.holder->uses() : std::span<edge>{}) {
    if (use.how == mode::update) use.how = mode::write;
  }
  edit.count(*own.holder, nullptr, false);
  edit.link_beside(*own.holder, parent_);
  if (outer.siblings && holding_edge(parent_, outer.parent)) {
    outer.siblings->awaited_.push_back(own.holder);
    outer.siblings->has_released_ = true;
  }
}

handle<datum> nested_tasks::make_alias(graph_edit& edit, const held_datum& held,
                                       const rectangle& area) {
  datum& origin = *held.origin;
  const buffer storage = lasting_host_buffer(origin);
  // A reader's children may run and end before it does, and then need its holder at once.
  if (on_device_ || !held.writes) keep_place(edit, held);
  auto alias = handle<datum>::adopt(
      new datum(origin.owner, origin.shape.with_size(area.rows, area.columns), origin.made_at));
  alias->host = static_cast<char*>(storage.data) +
                ((area.row + (area.column * storage.ld)) * storage.element_size);
  alias->ld = storage.ld;
  alias->type = origin.type;
  alias->borrowed = alias->written = true;
  alias->writable = held.writes;
  const family& own = family_of(held);
  const bool resizable = held.writes && !origin.borrowed && !origin.cells;
  alias->alias = {&origin,        area.row,        area.column, resizable, own.spare_holders,
                  own.generation, first_ancestor_, &parent_,    this,      own.holder};
  if (failure* const poison = poison_held(held)) retain(alias->poison = poison);
  return alias;
}

/// Replaces the family's aliases by one for all that the parent holds.
void nested_tasks::join_aliases(graph_edit& edit, const held_datum& held) {
  family& own = family_of(held);
  handle<datum> all = make_alias(edit, held, held.is_entire ? held.origin->area() : held.extent);
  for (handle<datum>& piece : own.aliases) {
    if (piece->open_epoch) close_epoch(edit, *piece);
    handle<datum> part =
        add_part(edit, *all, within(*all, area_in_origin(*piece)), parent_.where());
    carry_over(edit, std::array{piece.get()}, cells_of(edit, *part), "joining of parts",
               parent_.where());
    edit.drop_later(std::move(part));
    replaced_.push_back(std::move(piece));
  }
  if (on_device_) {
    const handle<node> fetch = make_beside(held, "copy to the host for children", 1, held.writes);
    set_use(fetch->uses().back(), *all, mode::write);
    edit.link_beside(*fetch, parent_);
  }
  own.aliases = {std::move(all)};
  own.is_joined = true;
}

/// Makes sure that one of the family's aliases is `target`, or has it as a part.
void nested_tasks::make_room(graph_edit& edit, const held_datum& held, const datum& target) {
  family& own = family_of(held);
  if (own.is_joined) return;
  if (on_device_ || target.kind == datum_kind::whole || poison_held(held))
    return join_aliases(edit, held);
  for (const handle<datum>& piece : own.aliases) {
    const rectangle area = area_in_origin(*piece);
    if (area == target.area()) return;
    if (overlap(area, target.area()) > 0) return join_aliases(edit, held);
  }
  if (own.aliases.size() == most_pieces) return join_aliases(edit, held);
  own.aliases.push_back(make_alias(edit, held, target.area()));
}

void nested_tasks::translate(graph_edit& edit, std::span<const use> accesses, translation& result) {
  follow_own_resize();
  const auto held_for = [this](const use& each) {
    return held_.find_epoch(each) ? nullptr : held_.find(*each.target->whole);
  };
  for (const use& each : accesses) {
    if (const held_datum* const held = held_for(each)) make_room(edit, *held, *each.target);
  }
  result.accesses.assign(accesses.begin(), accesses.end());
  for (use& each : result.accesses) {
    const held_datum* const held = held_for(each);
    if (!held) {
      if (const edge* const epoch = held_.find_epoch(each)) each.target = epoch->target;
      continue;
    }
    const family& own = family_of(*held);
    const auto is_same = [&each](const handle<datum>& alias) {
      return each.target->kind == datum_kind::whole ||
             area_in_origin(*alias) == each.target->area();
    };
    datum& all = *own.aliases.front();
    const auto same = std::ranges::find_if(own.aliases, is_same);
    each.target = same != own.aliases.end()
                      ? same->get()
                      : result.parts
                            .emplace_back(add_part(edit, all, within(all, each.target->area()),
                                                   each.target->made_at))
                            .get();
  }
}

void nested_tasks::adopt(node& child, std::span<const use> accesses, bool is_held) noexcept {
  for (const use& each : accesses) {
    if (each.how == mode::resize) each.target->resized = true;
    edge* const epoch = held_.find_epoch(each);
    for (edge& use : epoch ? child.uses() : std::span<edge>{}) {
      if (use.target == epoch->target) use.previous = epoch;
    }
  }
  // It is about to get this number.
  if (!independent_.empty()) independent_.insert(parent_.owner->last_sequence() + 1);
  if (!is_held) return;
  hold_child(child, parent_);
  note_away(child);
  has_held_.store(true, std::memory_order_release);
}

void nested_tasks::report_outsider(const use* outside, std::string_view name,
                                   location where) const {
  local_runtime& owner = runtime_of(parent_);
  std::string line = describe(where);
  if (const std::lock_guard lock(owner.submission); !owner.reported_children.insert(line).second)
    return;
  const std::string reason =
      !outside ? "it depends on a task that comes after the parent"
               : fmt::format("it {} {}, which the parent has not made and does not hold{}",
                             writes(outside->how) ? "changes" : "reads", describe(*outside->target),
                             writes(outside->how) ? " to change" : "");
  owner.report(fmt::format(
      "quiesce: QUIESCE_CHECK: {} ({}) shares data with its parent, {}, but cannot take its place: "
      "{}. "
      "So tasks that were submitted before it come first. If that is meant, mark it unnested().\n",
      name.empty() ? "the task" : fmt::format("task \"{}\"", name), line, describe(parent_),
      reason));
}

/// Only while none of the children is running on that data.
void nested_tasks::follow_own_resize() {
  for (const held_datum& held : held_.all()) {
    if (held.uses.front()->how != mode::resize) continue;
    for (const handle<datum>& alias : family_of(held).aliases) follow_resize(*alias);
  }
}

void nested_tasks::close(graph_edit& edit, const held_datum& held) {
  family& own = family_of(held);
  boost::container::small_vector<datum*, 4> cells;
  for (const handle<datum>& alias : own.aliases) {
    alias->alias.parent = nullptr;
    alias->alias.siblings = nullptr;
    close_summaries(edit, *alias);
    for (datum* const cell : cells_of(edit, *alias)) {
      if (cell->open_epoch) close_epoch(edit, *cell);
      if (!is_idle(*cell) || cell->poison.load()) cells.push_back(cell);
    }
  }
  if (own.aliases.empty() || (cells.empty() && !poison_held(held))) return;
  keep_place(edit, held);
  for (const handle<datum>& alias : own.aliases) {
    alias->alias.holder = own.holder;
    alias->alias.generation = own.generation;
    alias->alias.spare_holders = own.spare_holders;
  }
  const handle<node> closer =
      make_sync_node(edit.owner, "end of the children", cells.size(), parent_.where());
  closer->always = true;
  closer->fence = own.holder.get();
  state_of(*closer).closes_aliases = true;
  for (edge* next = closer->edges(); datum* const cell : cells)
    set_use(*next++, *cell, mode::update);
  // Relaxed: the holder waits for the parent, which is running.
  own.holder->pending.fetch_add(1, std::memory_order_relaxed);
  edit.link(*closer);
}

void nested_tasks::close() noexcept {
  if (parent_.owner->forked()) return;
  const std::unique_ptr<nested_tasks> self(this);
  if (std::ranges::all_of(families_, [](const family& each) { return each.aliases.empty(); }))
    return;
  graph_edit edit(*parent_.owner);
  follow_own_resize();
  for (const held_datum& held : held_.all()) close(edit, held);
  for (const handle<datum>& piece : replaced_) {
    piece->alias.parent = nullptr;
    piece->alias.siblings = nullptr;
    piece->alias.holder = family_of(*held_.find(*piece->alias.origin)).holder;
  }
}

} // namespace quiesce::detail
