// The calls that make, borrow and name data.
#include "engine/graph/datum_storage.hpp"
#include "engine/submit/parts.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/submit/uses.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

region region_of(const shape& extent, const void* first, std::size_t ld) noexcept {
  return {reinterpret_cast<std::uintptr_t>(first), extent.rows * extent.element_size,
          extent.columns, ld * extent.element_size};
}

} // namespace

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
  auto made = detail::handle<detail::datum>::adopt(new detail::datum(state_, shape, where));
  made->source = detail::datum_source::program;
  made->made_by = detail::this_thread.task_number(*state_);
  return made;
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
  if (impl_of(*state_).cluster && state_->keep_loaded(reinterpret_cast<const void*>(clear_padding)))
    made.clear_padding = clear_padding;
  if (keeper.id && impl_of(*state_).cluster && keeper.rank == rank()) {
    // Other ranks may still have copies of earlier data with this number.
    const std::lock_guard lock(state_->submission);
    made.version = state_->next_sequence();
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

detail::handle<detail::datum> runtime::borrow_datum(const detail::shape& shape,
                                                    const lent_memory& memory, location where) {
  using namespace detail;
  if (memory.elsewhere) {
    auto stub = make_datum(shape, where);
    stub->written = true;
    stub->writable = memory.writable;
    return stub;
  }
  const bool empty = shape.rows == 0 || shape.columns == 0;
  if (!empty && !memory.first) {
    throw usage_error(fmt::format("the loan at {} is of a null pointer", describe(where)));
  }
  if (!empty && (memory.ld < shape.rows || !addressable(memory.ld, shape))) {
    throw usage_error(fmt::format("the loan at {} has {} rows and a leading dimension of {}, which "
                                  "is too {}",
                                  describe(where), shape.rows, memory.ld,
                                  memory.ld < shape.rows ? "small" : "large"));
  }
  if (memory.home) check_device(*state_, *memory.home);
  auto loan = make_datum(shape, where);
  loan->borrowed = true;
  loan->written = true;
  loan->writable = memory.writable;
  loan->type = memory.type;
  if (memory.type) state_->keep_loaded(memory.type);
  loan->home = memory.home && !empty ? memory.home->index : host_memory_node;
  const std::size_t ld = std::max(loan->ld, memory.ld);
  loan->lent = region_of(shape, memory.first, ld);
  if (loan->home == host_memory_node) {
    loan->host = const_cast<void*>(memory.first);
    loan->ld = ld;
  } else {
    runtime_of(*state_).devices->adopt(*loan, const_cast<void*>(memory.first), ld);
  }
  state_->loans.add(loan.get(), loan->lent, memory.writable, where);
  if (loan->home != host_memory_node) {
    const std::lock_guard lock(state_->submission);
    runtime_of(*state_).unsettled_loans.insert(loan.get());
  }
  return loan;
}

} // namespace quiesce
