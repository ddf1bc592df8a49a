#include "engine/graph/datum.hpp"

#include "engine/graph/captures.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/datum_storage.hpp"
#include "engine/graph/partition.hpp"
#include "engine/graph/reduction_epoch.hpp"

#include <quiesce/data.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

void drop_sharer(datum& subject) noexcept {
  if (subject.sharers.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  context& owner = *subject.owner;
  datum* const whole = subject.whole;
  const datum_kind kind = subject.kind;
  destroy_objects(subject);
  free_host(owner, subject.storage);
  if (owner.budget && is_pageable(subject)) owner.budget->free_pages(subject);
  if (subject.pacing) owner.note_temporary_freed(subject);
  if (owner.host.over_limit()) owner.trim_host_memory();
  delete &subject;
  if (kind == datum_kind::cell) drop_sharer(*whole);
}

bool awaits_resize(datum& whole) noexcept {
  const std::lock_guard lock(whole.queue.lock);
  const edge* use = whole.queue.first();
  while (use && use->how != mode::resize) use = use->later();
  return use != nullptr;
}

std::string describe_range(const char* what, std::size_t first, std::size_t count) {
  return count == 1 ? fmt::format("{} {}", what, first)
                    : fmt::format("{}s {} to {}", what, first, first + count - 1);
}

} // namespace

datum::datum(handle<context> runtime, const detail::shape& extent, location where) noexcept
    : owner(std::move(runtime)), shape(extent), ld(std::max<std::size_t>(extent.rows, 1)),
      made_at{lasting_text(where.file), where.line} {}

datum::datum(datum& of, const rectangle& area, datum_kind which, location where) noexcept
    : owner(of.owner), shape(of.shape.with_size(area.rows, area.columns)), kind(which),
      borrowed(of.borrowed), writable(of.writable), indirect(which == datum_kind::part), ld(of.ld),
      whole(&of), row(area.row), column(area.column), home(of.home),
      made_at{lasting_text(where.file), where.line} {
  if (which == datum_kind::part) {
    handles = 0;
  } else {
    ++of.sharers;
  }
}

datum::~datum() {
  if (failure* const cause = poison.load()) release(cause);
}

std::string describe(datum& subject) {
  {
    const std::lock_guard lock(subject.queue.lock);
    const bool is_ours = subject.reduction || !subject.initial.empty();
    if (!subject.name.empty())
      return is_ours ? subject.name : fmt::format("data \"{}\"", subject.name);
  }
  if (datum& origin = origin_of(subject); &origin != &subject) {
    const rectangle area = area_in_origin(subject);
    if (subject.alias.origin && (subject.alias.resizable || area == origin.area()))
      return describe(origin);
    const std::string range =
        origin.shape.columns == 1
            ? describe_range("element", area.row, area.rows)
            : fmt::format("{} of {}", describe_range("row", area.row, area.rows),
                          describe_range("column", area.column, area.columns));
    return fmt::format("{} of {}", range, describe(origin));
  }
  if (subject.made_at.line == 0) return "scratch memory";
  return fmt::format("the {} {} at {}", subject.type ? "object" : "data",
                     subject.borrowed ? "borrowed" : "made", describe(subject.made_at));
}

void destroy_objects(datum& subject) noexcept {
  if (std::exchange(subject.constructed, false)) subject.type->destroy(subject.host.load());
  subject.reduction.reset();
  subject.open_epoch = {}; // With no handle left, nobody else looks at it.
}

shape shape_of(const datum* object) noexcept {
  if (!object) return {};
  // Relaxed: a task may be resizing it, and then any of its sizes will do.
  const std::atomic_ref rows(const_cast<datum*>(object)->shape.rows);
  return object->shape.with_size(rows.load(std::memory_order_relaxed), object->shape.columns);
}

bool are_same_part(const datum* a, const datum* b) noexcept {
  return a && b && a->kind == datum_kind::part && b->kind == datum_kind::part &&
         a->whole == b->whole && a->area() == b->area();
}

bool is_idle(datum& subject) noexcept {
  const std::lock_guard lock(subject.queue.lock);
  return subject.queue.empty() && !subject.on_devices.load();
}

bool is_in_use(datum& whole) noexcept {
  const std::lock_guard lock(whole.queue.lock);
  return !whole.queue.empty() || whole.sharers.load() > 1;
}

void retain(datum* object) noexcept {
  object->handles.fetch_add(1, std::memory_order_relaxed); // The caller has one already.
}

void note_dropped(datum& whole) noexcept {
  if (!may_be_temporary(whole) || !is_in_use(whole) || whole.owner->is_elsewhere(whole)) return;
  const std::size_t bytes =
      whole.resized && awaits_resize(whole) ? unknown_size : shape_bytes(whole);
  if (bytes >= smallest_temporary) whole.owner->note_temporary(whole, bytes);
}

void release(datum* object) noexcept {
  if (object->is_loose) {
    if (object->handles.fetch_sub(1, std::memory_order_acq_rel) == 1 && !object->owner->forked())
      delete object;
    return;
  }
  // Relaxed: at worst a temporary is seen late.
  if (object->captured.load(std::memory_order_relaxed) != 0) check_captured(*object);
  if (object->kind == datum_kind::part) { // Its whole's table frees it.
    datum* const whole = object->whole;
    if (object->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    return release(whole);
  }
  if (object->owner->forked() || object->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (object->type && !object->borrowed) object->owner->destroy_object_after_uses(*object);
  note_dropped(*object);
  {
    const std::lock_guard lock(object->queue.lock);
    object->queue.orphaned = true;
    if (!object->queue.empty()) return;
  }
  destroy(*object);
}

void destroy(datum& subject) noexcept {
  if (subject.on_devices.load(std::memory_order_acquire)) {
    subject.owner->forget_on_devices(subject);
  } else {
    free_datum(subject);
  }
}

void free_datum(datum& subject) noexcept {
  if (subject.fetched) subject.owner->forget_remote_copies(subject);
  if (subject.cells && subject.cells->is_cut()) {
    for (datum* const summary : subject.cells->summaries) release(summary);
    subject.cells->for_each([](datum& cell) { release(&cell); });
  }
  drop_sharer(subject);
}

} // namespace quiesce::detail
