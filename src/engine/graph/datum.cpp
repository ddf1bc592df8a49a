// The making, describing and freeing of data.
#include "engine/graph/datum_storage.hpp"

#include "engine/cluster/cluster_context.hpp"
#include "engine/debug/access_check.hpp"
#include "engine/device/device_set.hpp"
#include "engine/graph/partition.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/uses.hpp"
#include "engine/trace/tracer.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/core.h>

#include <cstring>

namespace quiesce::detail {
namespace {

void free_host(core& owner, const host_block& block) noexcept {
  if (!block.address) return;
  if (owner.config.check)
    fill_stale({block.address, block.size, 1, block.size, 1, mode::write, {}, nullptr});
  owner.host.free(block);
  if (owner.trace) owner.trace->note_host_memory(-static_cast<std::ptrdiff_t>(block.size));
}

host_block allocate_block(datum& subject, std::size_t bytes) {
  const host_block block = subject.owner->host.allocate(bytes, subject.shape.alignment);
  if (!block.address) {
    throw out_of_memory(
        fmt::format("{} needs {} of host memory, which the system refused; it has {}",
                    describe(subject), describe_bytes(bytes), describe_bytes(host_memory_size())));
  }
  tracer* const trace = subject.owner->trace.get();
  if (trace) trace->note_host_memory(static_cast<std::ptrdiff_t>(block.size));
  return block;
}

[[gnu::noinline]] void* allocate_host(datum& subject) {
  if (subject.kind == datum_kind::cell) {
    const std::size_t offset =
        (subject.row + (subject.column * subject.ld)) * subject.shape.element_size;
    return subject.host = static_cast<char*>(host_buffer(*subject.whole).data) + offset;
  }
  if (subject.borrowed && subject.home == host_place) return nullptr; // It is empty.
  const host_block block = allocate_block(subject, subject.bytes());
  if (!subject.initial.empty())
    fill_with(buffer_of(subject, block.address, subject.ld), subject.initial);
  {
    // Tasks on two of its cells may get here at the same time.
    const std::lock_guard lock(subject.queue.lock);
    if (!subject.host.load()) {
      subject.storage = block;
      subject.host = block.address;
      return block.address;
    }
  }
  free_host(*subject.owner, block);
  return subject.host;
}

void set_size(datum& subject, std::size_t size) noexcept {
  std::atomic_ref(subject.shape.rows).store(size, std::memory_order_relaxed); // For `shape_of`.
  subject.ld = std::max<std::size_t>(size, 1);
}

/// Runs the destructors of an object, or of the private copies of one.
void destroy_objects(datum& subject) noexcept {
  if (std::exchange(subject.constructed, false)) subject.type->destroy(subject.host.load());
  subject.reduction.reset();
  subject.open_round = {}; // With no handle left, nobody else looks at it.
}

/// A destructor is user code, which may block. So if tasks still use the object, it runs in a task
/// of its own after them, and not wherever the last of them is retired.
void destroy_objects_later(datum& subject) noexcept {
  graph_edit edit(*subject.owner);
  if (edit.owner.stopped || is_idle(subject)) return;
  const handle<node> task = make_chore(edit.owner, "destroy an object", 1, subject.made_at,
                                       [&subject] { destroy_objects(subject); });
  task->always = true;
  set_use(task->edges()[0], subject, mode::write);
  link_chore(edit, *task);
}

void drop_sharer(datum& subject) noexcept {
  if (subject.sharers.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  core& owner = *subject.owner;
  datum* const whole = subject.whole;
  const datum_kind kind = subject.kind;
  destroy_objects(subject);
  free_host(owner, subject.storage);
  if (owner.host.over_limit()) owner.devices->request_trim();
  delete &subject;
  if (kind == datum_kind::cell) drop_sharer(*whole);
}

std::string describe_range(const char* what, std::size_t first, std::size_t count) {
  return count == 1 ? fmt::format("{} {}", what, first)
                    : fmt::format("{}s {} to {}", what, first, first + count - 1);
}

} // namespace

datum::datum(handle<core> runtime, const detail::shape& extent, location where) noexcept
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

bool addressable(std::size_t rows, const shape& extent) noexcept {
  std::ptrdiff_t bytes = 0;
  return !__builtin_mul_overflow(rows, extent.element_size, &bytes) &&
         !__builtin_mul_overflow(bytes, extent.columns, &bytes);
}

void fill_with(const buffer& storage, std::span<const std::byte> value) noexcept {
  const std::size_t bytes = storage.rows * value.size();
  for (std::size_t column = 0; column < storage.columns && bytes > 0; ++column) {
    char* const first = static_cast<char*>(storage.data) + (column * storage.ld * value.size());
    std::memcpy(first, value.data(), value.size());
    for (std::size_t done = value.size(); done < bytes; done *= 2) {
      std::memcpy(first + done, first, std::min(done, bytes - done));
    }
  }
}

buffer host_buffer(datum& subject) {
  void* const address = subject.host.load(std::memory_order_acquire);
  return buffer_of(subject, address ? address : allocate_host(subject), subject.ld);
}

buffer begin_resize(datum& subject) noexcept {
  set_size(subject, 0);
  return buffer_of(subject, &subject, 1, mode::resize);
}

buffer resize_storage(datum* object, std::size_t size) {
  datum& subject = *object;
  if (!addressable(size, subject.shape)) {
    throw out_of_memory(
        fmt::format("{} cannot have {} elements of {} bytes, which is more than can be "
                    "addressed",
                    describe(subject), size, subject.shape.element_size));
  }
  const std::size_t bytes = size * subject.shape.element_size;
  // Growth is geometric, and an empty datum gives up a block that is far too large.
  const bool too_large = subject.bytes() == 0 && size > 1 && bytes < subject.storage.size / 4;
  if (bytes > subject.storage.size || too_large) {
    const host_block block =
        allocate_block(subject, std::max(bytes, subject.bytes() + (subject.bytes() / 2)));
    if (subject.bytes() > 0) std::memcpy(block.address, subject.storage.address, subject.bytes());
    free_host(*subject.owner, std::exchange(subject.storage, block));
    subject.host = block.address;
  }
  set_size(subject, size);
  return buffer_of(subject, subject.host, subject.ld);
}

std::string describe(datum& subject) {
  {
    const std::lock_guard lock(subject.queue.lock);
    const bool is_ours = subject.reduction || !subject.initial.empty();
    if (!subject.name.empty())
      return is_ours ? subject.name : fmt::format("data \"{}\"", subject.name);
  }
  if (subject.whole != &subject) {
    const std::string range =
        subject.whole->shape.columns == 1
            ? describe_range("element", subject.row, subject.shape.rows)
            : fmt::format("{} of {}", describe_range("row", subject.row, subject.shape.rows),
                          describe_range("column", subject.column, subject.shape.columns));
    return fmt::format("{} of {}", range, describe(*subject.whole));
  }
  if (subject.made_at.line == 0) return "scratch memory";
  return fmt::format("the {} {} at {}", subject.type ? "object" : "data",
                     subject.borrowed ? "borrowed" : "made", describe(subject.made_at));
}

bool is_idle(datum& subject) noexcept {
  const std::lock_guard lock(subject.queue.lock);
  return subject.queue.empty() && !subject.on_devices.load();
}

void retain(datum* object) noexcept {
  object->handles.fetch_add(1, std::memory_order_relaxed); // The caller has one already.
}

void release(datum* object) noexcept {
  if (object->kind == datum_kind::part) { // Its whole's table frees it.
    datum* const whole = object->whole;
    if (object->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    object = whole;
  }
  if (object->owner->forked() || object->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (object->type && !object->borrowed) destroy_objects_later(*object);
  {
    const std::lock_guard lock(object->queue.lock);
    object->queue.orphaned = true;
    if (!object->queue.empty()) return;
  }
  destroy(*object);
}

void destroy(datum& subject) noexcept {
  if (subject.on_devices.load(std::memory_order_acquire)) {
    subject.owner->devices->forget(subject);
  } else {
    free_datum(subject);
  }
}

void free_datum(datum& subject) noexcept {
  if (subject.fetched) subject.owner->cluster->progress.forget(subject.rank, subject.id);
  if (subject.cells && subject.cells->is_cut()) {
    subject.cells->for_each([](datum& cell) { release(&cell); });
  }
  drop_sharer(subject);
}

shape shape_of(const datum* object) noexcept {
  if (!object) return {};
  // Relaxed: a task may be resizing it, and then any of its sizes will do.
  const std::atomic_ref rows(const_cast<datum*>(object)->shape.rows);
  return object->shape.with_size(rows.load(std::memory_order_relaxed), object->shape.columns);
}

std::optional<int> owner_of(const datum* object) noexcept {
  return object && object->whole->rank != no_rank ? std::optional(object->whole->rank)
                                                  : std::nullopt;
}

void set_name(datum* object, std::string_view name) {
  if (!object) throw usage_error("an empty data handle cannot be named");
  object->owner->check_process();
  const auto rename = [name](datum& subject) {
    std::string text(name);
    const std::lock_guard lock(subject.queue.lock);
    subject.name.swap(text);
  };
  rename(*object);
  if (object->kind != datum_kind::part) return;
  // Reports speak of cells.
  graph_edit edit(*object->owner);
  if (object->whole->loan_ended || edit.owner.stopped) return;
  for (datum* const cell : cells_of(edit, *object)) {
    if (cell != object->whole) rename(*cell);
  }
}

} // namespace quiesce::detail

namespace quiesce {

detail::handle<detail::datum> runtime::make_datum(const detail::shape& shape, location where) {
  state_->check_process();
  if (!detail::addressable(shape.rows, shape)) {
    throw out_of_memory(
        fmt::format("the data at {} has {} x {} elements of {} bytes, which is more "
                    "than can be addressed",
                    detail::describe(where), shape.rows, shape.columns, shape.element_size));
  }
  return detail::handle<detail::datum>::adopt(new detail::datum(state_, shape, where));
}

std::uint64_t runtime::reserve_ids(std::uint64_t count) noexcept {
  return state_->next_id.fetch_add(count);
}

void runtime::set_owner(detail::datum& made, const owner& keeper,
                        detail::padding_clearer clear_padding, location where) {
  detail::check_rank(*state_, keeper.rank, "data", where);
  if (keeper.id && *keeper.id >= state_->next_id) {
    throw usage_error(
        fmt::format("the data at {} has the number {}, which reserve_ids has not given out",
                    detail::describe(where), *keeper.id));
  }
  made.rank = keeper.rank;
  made.id = keeper.id ? *keeper.id : reserve_ids(1);
  made.declared_rows = made.shape.rows;
  if (state_->cluster && state_->keep_loaded(reinterpret_cast<const void*>(clear_padding)))
    made.clear_padding = clear_padding;
  if (keeper.id && state_->cluster && keeper.rank == rank()) {
    // Other ranks may still have copies of earlier data with this number.
    const std::lock_guard lock(state_->submission);
    made.version = ++state_->last_sequence;
  }
}

detail::handle<detail::datum> runtime::object_datum(const detail::shape& shape,
                                                    const detail::object_type& type,
                                                    void (*move)(void* from, void* to), void* value,
                                                    location where) {
  auto object = make_datum(shape, where);
  object->type = &type;
  state_->keep_loaded(&type);
  move(value, detail::host_buffer(*object).data);
  object->constructed = true;
  object->written = true;
  return object;
}

} // namespace quiesce
